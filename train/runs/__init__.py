"""A run's folder and what goes in and comes out of it: the set-up, the report and the ONNX export."""
