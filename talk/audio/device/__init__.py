"""The microphone and the speaker: choosing them, their PortAudio streams, and keeping the two in step."""
