"""What is kept of a set of rows: its cross-products, as a factor, a matrix or sums by level."""
