"""Text as it is spoken and heard."""
