"""What the loop tells its chat model."""
