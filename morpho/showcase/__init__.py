"""Drawn trays of invented ground beetles, and the demo that runs on them."""
