"""agent-qa: observations as Markdown files, in three tiers."""
