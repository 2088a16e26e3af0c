"""The mathematics of the search: how large each effect is, and which products are worth trying."""
