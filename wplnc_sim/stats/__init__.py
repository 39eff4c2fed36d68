"""Error counts and their confidence intervals."""
