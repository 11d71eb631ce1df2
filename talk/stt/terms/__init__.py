"""The terms of the project, the reply and the lexicon, and where a transcript may have missed one."""
