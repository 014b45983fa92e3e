"""Enforcing rules: refusing the tool calls that a rule's guard names.

`calls` works out what a tool call does, and `matching` whether that breaks a guard. `enforcing` is
the hook's part, and `suggestion` fills a guard in from a rule's words.
"""
