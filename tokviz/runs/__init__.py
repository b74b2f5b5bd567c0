"""`tokviz run` and `tokviz.watch`: recording a program, and judging what its models were given."""
