"""What every call does first: read its models and suites, and check its options and outputs."""
