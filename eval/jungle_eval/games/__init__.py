"""Playing the games of one chunk."""
