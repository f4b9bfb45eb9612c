"""Stored games: `Record`, its files and its arrays."""

from jungle_env.records.files import read_records, write_records
from jungle_env.records.record import Record

__all__ = ["Record", "read_records", "write_records"]
