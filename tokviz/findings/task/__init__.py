"""Rules about what the batch is for: classifying, generating or training."""
