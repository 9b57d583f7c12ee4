"""Mermaid state diagrams, also inside Markdown."""
