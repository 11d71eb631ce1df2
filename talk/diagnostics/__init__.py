"""Seeing what talk does: the probes, the timeline and the simulated room."""
