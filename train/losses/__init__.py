"""Loss functions on tensors, for the networks in `train.models` to combine."""
