"""From a table to a ridge, lasso or elastic-net model. `ridgeway.api` is the way in."""
