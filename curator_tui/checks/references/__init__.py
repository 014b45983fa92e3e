"""Stale claims: what a text says about the repo that the repo disproves.

`finder.py` is the way in. It cuts the text up (`excerpt.py`, `mentions.py`) and hands it to one
module for each kind of claim: `paths`, `drawings`, `commands`, `symbols` and `dependencies`. Those
look things up in `evidence.py`, which reads the work tree, the manifests, the source and their
history.
"""
