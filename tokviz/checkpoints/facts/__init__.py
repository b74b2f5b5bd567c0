"""What a checkpoint's tokenizer, pipeline and model config say about themselves."""
