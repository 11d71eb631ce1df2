"""Shows what talk does, through the probes, the timeline and the simulated room."""
