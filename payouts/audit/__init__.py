"""`tasks check`: whether a task is sound and fair, and whether its tests can tell right from wrong."""
