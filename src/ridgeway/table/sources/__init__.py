"""One reader for each file format. Each yields untyped rows, without titles, totals and notes."""
