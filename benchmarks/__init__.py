"""Speed, memory and size, measured beside peers. Run `python -m benchmarks --help`."""
