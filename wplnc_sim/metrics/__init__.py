"""The measuring side. It knows what was sent, and no node or receiver may read it."""
