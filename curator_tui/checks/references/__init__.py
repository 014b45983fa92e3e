"""References to paths, make targets and package scripts that the repo no longer has."""
