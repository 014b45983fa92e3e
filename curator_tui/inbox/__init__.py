"""What waits for a person, the answers to it, and the rounds in which it is cleared."""
