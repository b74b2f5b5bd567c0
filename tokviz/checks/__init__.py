"""Checking a checkpoint itself, with no batch: its findings, its repair, and every checkpoint under a folder."""
