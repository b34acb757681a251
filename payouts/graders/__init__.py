"""This package has the Grader protocol, and one module for each kind of task."""
