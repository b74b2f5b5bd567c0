"""Tokenizers that another library than transformers runs. Each format is a module that gives an `Engine`."""
