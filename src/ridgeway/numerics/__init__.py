"""The mathematics, on arrays. Nothing here knows of files, YAML or DVC."""
