"""Finding entries by their words and, as an option, by their meaning."""
