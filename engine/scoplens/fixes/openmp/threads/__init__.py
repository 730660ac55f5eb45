"""What a thread has of its own, and whether the program could tell."""
