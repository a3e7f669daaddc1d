"""Self-contained HTML pages, and the charts on them. Nothing here knows what a page is about."""
