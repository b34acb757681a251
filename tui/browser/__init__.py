"""The terminal UI, which is a Textual app."""
