"""Win probabilities, the judges that estimate them, and how accurate those are."""
