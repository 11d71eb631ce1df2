"""The agent hosts: installing the skill, allow rules and hooks, and answering the hooks."""
