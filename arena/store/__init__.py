"""The store is one database of facts. Every number that Prizefight reports is derived from it."""
