"""Work with coding agents by voice."""

__version__ = "0.1.0"
