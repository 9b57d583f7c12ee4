"""The final pass: rearranging a complete suite for as long as a proof of it can be found."""
