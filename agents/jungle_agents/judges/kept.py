"""The files of the judges that `jungle judge` has made. Loading needs them, so they live there."""

from jungle_agents.loading.kept_judges import kept_paths

__all__ = ["kept_paths"]
