"""Lint: checks on entries and instruction files. They flag, and never resolve.

`linter.py` runs them. `selection.py` picks the passages, `entry_checks.py` looks at each one alone,
`pairs.py` compares them, and `loading.py` looks at whole files.
"""
