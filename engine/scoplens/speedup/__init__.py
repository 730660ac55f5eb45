"""Speeds a whole program up: tries the fixes of its hot loops in a copy of its project."""
