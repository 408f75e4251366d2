"""One run: the state that its components share, its start or resume, and its ending."""
