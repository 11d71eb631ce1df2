"""What the loop tells its chat model, the tools that it offers, and what it remembers."""
