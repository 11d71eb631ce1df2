"""Runs the command line, for `python -m talk`."""

from talk.cli import main

main()
