"""Who sends in which slot."""
