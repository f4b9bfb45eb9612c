"""The parts that all trainers share: settings, the run folder, checkpoints and scores."""
