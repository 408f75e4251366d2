"""What is wrong with a site, and what the run could not tell."""
