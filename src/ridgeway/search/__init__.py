"""The search for effects: which curves and interactions help, and how large each one is."""
