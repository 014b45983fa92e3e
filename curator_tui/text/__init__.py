"""Pure functions on text: Markdown, word stems, similarity, secrets and injections."""
