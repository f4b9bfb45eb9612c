"""From finished games to scores, ratings and their intervals."""
