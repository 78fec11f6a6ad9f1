"""Doing a job: driving plans, and fetching details and reviews."""
