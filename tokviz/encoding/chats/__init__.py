"""Rendering chats with a template, and finding each message in the result."""
