"""Pictures, pages and other results for people and CI."""
