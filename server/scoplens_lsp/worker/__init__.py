"""Runs the engine in processes of its own, because isl holds the GIL and can crash."""
