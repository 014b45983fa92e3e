"""Importing what other tools remember, and exporting to them.

`catalog` finds a source, and the source's own module reads it as records. `importer` cleans those,
and `reconcile` decides what each one changes in the store.
"""
