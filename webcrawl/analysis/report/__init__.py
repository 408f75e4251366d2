"""The HTML report: one file, with the run's data and the scripts that draw it."""
