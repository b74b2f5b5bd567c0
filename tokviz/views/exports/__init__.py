"""Files to save: HTML, CSV and JSON."""
