"""Reading Markdown instruction files without changing a byte of them."""
