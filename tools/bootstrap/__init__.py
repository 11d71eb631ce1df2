"""Gets a checkout its Python, its environment and its system packages."""
