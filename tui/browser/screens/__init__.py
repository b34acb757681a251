"""What each screen shows, as values made from the results. `tui.browser.widgets` draws them."""
