"""The same texts through several checkpoints."""
