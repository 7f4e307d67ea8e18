"""Every format but RAW: finished pictures, whose profile or tags say what their numbers mean."""
