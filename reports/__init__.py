"""Figures from labellings, as pages and files."""
