"""Compiled bookkeeping. The folder's source names its cache, so it holds nothing else."""
