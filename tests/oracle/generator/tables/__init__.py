"""Kernels that reach their data through tables, and inputs that fill those."""
