"""The names and sentences that a person reads, made from snapshots and events."""
