"""A simulated room that stands in for the audio devices."""
