"""This package runs a codebase's tests so that its author can't fake a pass."""
