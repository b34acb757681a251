"""The page that `prizefight report` writes."""
