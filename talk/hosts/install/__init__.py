"""`talk install` and `talk uninstall`: the skill, allow rules and hooks in each host's files."""
