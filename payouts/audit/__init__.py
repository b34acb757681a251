"""This package does `tasks check`. It asks whether a task works, is fair, and has strong enough tests."""
