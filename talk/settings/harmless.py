"""The settings that an agent may change unasked. None of them can name a server, a key, a program or a file."""

HARMLESS_SETTINGS = ("voice", "speed", "pace", "lang", "words")
