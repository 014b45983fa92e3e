"""Having the person's own agent word the proposals."""
