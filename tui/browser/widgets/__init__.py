"""The widgets that draw panes, and the keys that move around in them."""
