"""The project's own terms: where they are found, and where a transcript may have missed one."""
