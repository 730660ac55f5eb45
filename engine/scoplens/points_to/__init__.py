"""Follows pointers from the callers of a function, in any file of its project."""
