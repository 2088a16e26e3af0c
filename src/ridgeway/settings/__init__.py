"""The sections of params.yaml: their meaning, defaults and validation."""
