"""Curation: alignment, quality checks, the review page and export."""
