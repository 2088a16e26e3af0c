"""`init`, `check`, `compare` and `upgrade`."""
