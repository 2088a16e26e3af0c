"""From a file as people save it to typed columns, a partition at a time."""
