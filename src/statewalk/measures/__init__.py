"""Numbers that describe a suite: its coverage of short sequences, and its diversity."""
