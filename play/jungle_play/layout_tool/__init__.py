"""The command that writes, checks, draws and tries out layouts."""
