"""Proposals from the transcripts of agents."""
