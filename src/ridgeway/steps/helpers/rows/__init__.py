"""For `remove_outliers` and `split`: which rows are used, and the role and folds of each."""
