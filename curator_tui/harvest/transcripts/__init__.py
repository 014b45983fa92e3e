"""Finding and reading the transcripts of each agent."""
