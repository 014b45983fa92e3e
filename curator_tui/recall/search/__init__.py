"""Finding entries by their words and, as an option, by their meaning.

`engine.py` is the way in. `keywords.py` turns text into what to look for, and `ranking.py` finds
and scores the entries that hold it. `query.py` reads a typed query's filters.
"""
