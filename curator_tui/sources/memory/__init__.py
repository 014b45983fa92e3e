"""Memory that is kept as Markdown, in any of the layouts that `layouts.py` declares."""
