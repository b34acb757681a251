"""Drawing, and the keys that move about in what is drawn."""
