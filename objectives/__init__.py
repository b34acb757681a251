"""What codebases compete on."""
