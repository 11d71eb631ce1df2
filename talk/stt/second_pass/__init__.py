"""The second pass: a better and slower model writes the text that the agent gets."""
