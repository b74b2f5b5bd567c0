"""The token lengths of a dataset, and what a `max_length` and a way of padding cost."""
