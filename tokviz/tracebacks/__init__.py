"""Starting from an error message: the messages that tokviz knows, and finding them in what a program printed."""
