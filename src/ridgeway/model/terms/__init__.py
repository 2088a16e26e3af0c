"""The kinds of term. Each knows its columns, names, values and part of an expression."""
