"""A run as tables in DuckDB. The store stays the truth, and these are loaded from it when they are first needed."""
