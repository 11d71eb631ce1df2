"""Text to speech. Each voice engine is a module here, and `registry` lists them."""
