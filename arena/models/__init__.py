"""This package calls the APIs of model providers, and counts what the calls cost."""
