"""Covering an area with searches that take a box."""
