"""Run-time alias checks: which arrays may overlap, their extents, and the tests that part them."""
