"""The text bus: agents take turns through files in a folder. `bus/README.md` gives the format."""
