"""Training: data sets, losses, stages and evaluation."""
