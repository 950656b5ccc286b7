"""Estimation as plain functions on arrays."""
