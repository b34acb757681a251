"""This package finds what would keep a paid patch from being merged. No check needs a model."""
