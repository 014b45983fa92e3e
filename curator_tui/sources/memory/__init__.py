"""Importing memory that agents keep as Markdown.

`layouts` lists the places, and `reader` reads one. `page`, `formats` and `adr` cut its files up.
"""
