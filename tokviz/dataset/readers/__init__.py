"""Reading data files of every format as one stream of rows."""
