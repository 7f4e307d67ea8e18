"""From an original to the pixels and masks that training and export get."""
