"""This package handles trees of files, diffs and test paths, and reads users' TOML, CSV and JSON files."""
