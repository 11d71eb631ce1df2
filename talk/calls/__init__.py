"""What an agent's command asks for and gets back, and what is remembered between its commands. All of it is light."""
