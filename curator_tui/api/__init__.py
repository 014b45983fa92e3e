"""`Curator`: every operation, for the front ends and for users' scripts. See docs/python.md.

`reading.py` and `curator.py` hold the operations on entries. The other modules are the groups
`curator.files`, `.rounds`, `.sources` and `.upkeep`.

Most methods import what they need when they are called. A command runs only one or two of them,
and loading the code of all would double its time.
"""

from curator_tui.api.curator import Curator

__all__ = ["Curator"]
