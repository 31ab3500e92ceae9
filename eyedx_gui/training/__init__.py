"""The training wizard: from labelled images to an installed, measured model."""
