"""The change log, its fold and the cache that follows it."""
