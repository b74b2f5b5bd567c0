"""Data files, and what their token lengths mean for `max_length` and padding."""
