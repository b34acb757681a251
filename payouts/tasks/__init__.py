"""What a task is, and how a suite of tasks is read from its folder."""
