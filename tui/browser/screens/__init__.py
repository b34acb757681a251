"""What each screen shows, as values made from the results. `tui.widgets` draws them."""
