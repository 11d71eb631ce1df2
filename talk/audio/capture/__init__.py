"""Processing of the microphone's sound: echo cancellation and voice activity detection."""
