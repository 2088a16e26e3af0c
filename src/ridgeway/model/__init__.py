"""A fitted model: its encoding of columns, its file and its predictions."""
