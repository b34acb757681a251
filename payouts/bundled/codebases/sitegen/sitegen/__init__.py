"""A small static site builder."""


class SiteError(Exception):
    """A fault in the site's own files. The message is shown to the user."""
