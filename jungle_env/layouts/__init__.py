"""The shipped layouts, and reading, checking, writing and generating layout files."""
