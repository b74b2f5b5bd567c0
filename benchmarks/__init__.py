"""Speed, always as a ratio of two things that are measured in one run."""
