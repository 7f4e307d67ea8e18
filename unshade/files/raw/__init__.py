"""Camera RAW files: from the sensor's numbers to linear light."""
