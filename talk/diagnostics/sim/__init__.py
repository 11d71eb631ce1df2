"""Simulates a room, which stands in for the audio devices."""
