"""Minimal action lists and their groups."""
