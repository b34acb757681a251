"""Running a codebase's tests so that its author can't talk them into passing."""
