"""`loop`: a conversation with a chat model."""
