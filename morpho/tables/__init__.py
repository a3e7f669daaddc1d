"""Column names, reading and writing tables, and the run folder."""
