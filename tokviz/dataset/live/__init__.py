"""Checking the data of a running script: a trainer, a loader, a data set, or any rows or batches."""
