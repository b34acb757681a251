"""Hosts bots and judges. It runs in sandboxes, so it imports only `arena.guest` and the standard library."""
