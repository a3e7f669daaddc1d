"""One tray through every stage, and many trays into a run folder."""
