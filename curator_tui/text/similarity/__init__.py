"""Whether two texts say the same thing, or cannot both hold. Rules and word lists, no model."""
