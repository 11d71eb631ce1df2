"""The warm process that keeps the models loaded, and the light client that each command is."""
