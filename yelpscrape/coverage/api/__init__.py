"""Covering an area with searches that take a centre and a radius."""
