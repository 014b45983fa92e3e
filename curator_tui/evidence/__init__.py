"""What comments, outcomes and observations add up to."""
