"""The one engine behind listen, speak and loop."""
