"""What an entry is: lanes, fields and values. Nothing here touches the disk."""
