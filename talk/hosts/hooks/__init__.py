"""`talk hook`: what happens when Claude Code or Codex runs a hook."""
