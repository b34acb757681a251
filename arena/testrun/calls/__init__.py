"""Checks that call a candidate's function in another sandbox. All but `host` runs inside one."""
