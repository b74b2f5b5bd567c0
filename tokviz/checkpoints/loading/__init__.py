"""From a name to a loaded checkpoint: finding its files, downloading them, and caching the result."""
