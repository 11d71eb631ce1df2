"""`talk hook`: what happens when an agent host runs a hook."""
