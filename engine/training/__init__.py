"""From labelled images to a measured model: data sets, audit, the loop, evaluation."""
