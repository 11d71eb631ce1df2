"""OpenAI's Whisper, the default recognizer."""
