"""Records a fix, reads it back, and holds it against the code as it now reads."""
