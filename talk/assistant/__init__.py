"""`talk loop`: a spoken conversation with a chat model."""
