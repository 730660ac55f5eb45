"""Runs a program under a profiler, and ranks loops by their share of its time."""
