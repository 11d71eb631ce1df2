"""What the assistant remembers: facts about the user, and the conversation's history."""
