"""Thin adapters from the steppers to PettingZoo, Gymnasium and plain batches."""
