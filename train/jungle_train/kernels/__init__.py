"""The trainers' Numba functions."""
