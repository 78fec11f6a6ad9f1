"""Validate, deduplicate, store. What comes out is the flat record that feeds get."""
