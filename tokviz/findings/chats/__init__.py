"""Rules about chats, their templates and their answers."""
