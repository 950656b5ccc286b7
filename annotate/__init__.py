"""Protocols, work items, drafts, submissions and labellings."""
