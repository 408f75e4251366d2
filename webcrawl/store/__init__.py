"""All SQL and the schema. The store is the truth: the frontier, the graph and the history."""
