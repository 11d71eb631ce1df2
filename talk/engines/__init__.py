"""Recognizers, synthesizers and chat back ends, and the finding of their models."""
