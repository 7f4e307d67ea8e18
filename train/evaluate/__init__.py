"""`train evaluate`: score methods, runs and folders of results under a stated protocol."""
