"""Reading source code and patches, and applying a patch."""
