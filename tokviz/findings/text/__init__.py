"""Rules about what becomes of the text: its characters, its tokens and their ids."""
