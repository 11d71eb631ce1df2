"""`--knowledge`: finding the passages of the user's files that bear on a turn."""
