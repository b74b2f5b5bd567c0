"""Drawing a report: in the browser (web/), in a terminal, and as files."""
