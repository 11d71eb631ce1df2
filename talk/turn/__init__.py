"""Decides who has the floor. Events go in and actions come out, with no I/O, thread or clock."""
