"""beads: issue comments and `bd remember` memories."""
