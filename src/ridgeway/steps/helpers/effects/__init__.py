"""For `find_effects`: what the user asked for, and running the search in each fold."""
