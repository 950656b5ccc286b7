"""Accounts, projects, roles, background jobs and limits."""
