"""The Grader protocol, and one module for each kind of task."""
