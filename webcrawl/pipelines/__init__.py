"""Item pipelines, one to a file."""
