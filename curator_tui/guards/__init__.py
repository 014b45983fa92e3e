"""What every write is screened for: secrets are refused, and injections wait for a person."""
