"""The Overview: what agents load here and what needs a person, and the fixes that it offers."""
