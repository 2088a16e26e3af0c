"""The DVC project on disk: its files, its stages and the commands that manage it."""
