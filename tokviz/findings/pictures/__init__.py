"""Rules about the tokens that stand for pictures."""
