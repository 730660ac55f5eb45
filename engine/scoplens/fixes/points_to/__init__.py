"""Follows pointers through a file, to find a call that would break a `restrict`."""
