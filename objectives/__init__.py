"""The objectives that codebases compete on."""
