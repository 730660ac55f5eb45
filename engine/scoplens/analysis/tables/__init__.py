"""Loops whose addresses or exits depend on tables: what is proven, promised or scanned for."""
