"""The project's own words: where they are found, and where a transcript may have missed one."""
