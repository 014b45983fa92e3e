"""What the main screen shows."""
