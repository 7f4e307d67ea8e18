"""The training loop, with its optimisers, its processes and its validation."""
