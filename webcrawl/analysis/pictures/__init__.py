"""Pictures of a run: the network of its sites, and one site as a radial tree."""
