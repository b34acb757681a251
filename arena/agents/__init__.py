"""An agent works on an assignment. It is a model in a shell loop, a command-line program or a baseline."""
