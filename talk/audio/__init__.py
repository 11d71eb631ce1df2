"""Devices, the duplex stream, echo cancellation, voice detection and audio files."""
