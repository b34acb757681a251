"""Reading the store for people. Nothing here writes to it."""
