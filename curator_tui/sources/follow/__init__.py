"""Following another repo's rules.

`following` keeps the list of sources, and updates from them. `upstream` fetches one and reads it as
records, and `reconciler` decides what those change here. `proposing` sends a rule the other way.
"""
