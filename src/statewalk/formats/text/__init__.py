"""The general syntaxes that formats are built on, read with places and limits."""
