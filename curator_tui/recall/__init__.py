"""Finding entries and handing them to an agent."""
