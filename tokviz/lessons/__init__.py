"""Lessons: Markdown files with a case, whose numbers and answers are computed from that case as it runs."""
