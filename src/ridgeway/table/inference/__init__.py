"""What each column is, and what it is for, judged over the whole table."""
