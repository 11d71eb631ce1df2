"""The chat model, hosted here or on a server."""
