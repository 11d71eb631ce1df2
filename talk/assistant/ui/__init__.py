"""The loop's terminal interface: the transcript, the prompt line, the keys and the Signal Rail."""
