"""The fixes for a missing PAD: what each would do to a batch, which one suits the task, and its tokenizer."""
