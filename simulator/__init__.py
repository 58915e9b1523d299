"""Loopback assistants and stores in an invented world, for the demo, tests and benchmarks."""
