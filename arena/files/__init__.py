"""Trees of files, diffs, which paths are tests, and the reading of users' TOML, CSV and JSON files."""
