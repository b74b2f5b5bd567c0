"""Writes down what a program gives to its models. It judges nothing.

This package runs inside other people's programs, which may have Python 3.9, transformers 4.45 and no tokviz. So it
imports only the standard library and, by relative imports, itself.
"""

FOLDER_VARIABLE = "TOKVIZ_RECORD_IN"
BATCHES_VARIABLE = "TOKVIZ_RECORD_BATCHES"
STOP_VARIABLE = "TOKVIZ_RECORD_AND_STOP"
# A process makes this file in the folder once it waits to be stopped.
ENOUGH = "enough"
