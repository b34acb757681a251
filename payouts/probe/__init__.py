"""Whether a model knows a task's fix by heart."""
