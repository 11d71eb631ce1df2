"""Sound itself: samples, files, cues, playback, the devices and the microphone's processing."""
