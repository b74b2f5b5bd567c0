"""Rules about a batch that was made elsewhere."""
