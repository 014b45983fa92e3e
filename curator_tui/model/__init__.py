"""Entries, lanes, settings, and who may see what. Nothing here touches the disk."""
