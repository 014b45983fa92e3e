"""The stores: the log of changes, the entries that it adds up to, and the cache of those."""
