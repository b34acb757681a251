"""Planning, running and resuming jobs. A job is one entrant's attempt at one task, with its verdict."""
