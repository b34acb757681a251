"""Mathematics with no input or output: ratings, stopping rules and intervals."""
