"""Rendering: merging the store's entries into the instruction files, and keeping hand edits.

Start at `planner.py`. It lays the store out (`layout`), merges that with each file (`file_merge`),
makes inbox items of the hand edits (`proposals`) and checks the new text (`final_check`). Only
`publish` writes. A merge cuts a file into pieces (`reading`), compares those with the store and
with the `last_render` (`hand_edits`), and asks git who typed each difference (`tracing`).
"""
