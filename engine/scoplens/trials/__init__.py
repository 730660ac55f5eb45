"""Runs a function's IR on small inputs, and notes which memory its iterations touch."""
