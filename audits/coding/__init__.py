"""Coding agents: which product they install when told to add a feature."""
