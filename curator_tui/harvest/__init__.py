"""Proposing rules from the transcripts of agents' conversations.

`run` is the whole job. `transcripts` reads files as `events`, of which `extracts` keeps the typed
guidance and the failed commands. `guidance` and `lessons` turn those into proposals.
"""
