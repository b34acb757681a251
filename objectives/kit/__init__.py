"""Running bots and refereeing their games. It also runs inside sandboxes, so it needs only the standard
library and the guest package."""
