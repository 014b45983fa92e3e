"""Adding Curator to an agent's settings, and taking it out again."""
