"""Running the real model on a text alone and on the same text padded. Only `running` imports torch."""
