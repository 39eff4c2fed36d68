"""Medium access: who sends and who listens, and when."""
