"""This package reads source code and patches, and applies patches."""
