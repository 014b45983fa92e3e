"""Audits: the person's own agent reads the instructions against the code, and Curator checks it."""
