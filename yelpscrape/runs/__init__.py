"""A run: its folder, its archive, and the account of how it went."""
