"""What every way of training shares: settings, the run folder, checkpoints and scores."""
