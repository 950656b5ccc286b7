"""Turns what a log says was done into typed actions. Code is parsed, never run."""
