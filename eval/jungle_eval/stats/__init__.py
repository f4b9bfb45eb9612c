"""Confidence intervals, a sequential test, and the sums that they are computed from."""
