"""The voice sessions of coding agents: what `listen` and `speak` do, and who gets each turn."""
