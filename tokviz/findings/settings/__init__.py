"""Rules about padding, truncation and length."""
