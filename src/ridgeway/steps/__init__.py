"""What each stage computes. The stage scripts and the Python API both call these."""
