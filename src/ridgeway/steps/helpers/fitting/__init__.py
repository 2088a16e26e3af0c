"""For the stages that fit: from a family's sweeps to its model, and how that does when held out."""
