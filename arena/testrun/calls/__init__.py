"""Checks that call a candidate's function in another sandbox. Only `host` runs outside the sandboxes."""
