"""The Opus archive of what was said: recording, storing, recovering and playing it."""
