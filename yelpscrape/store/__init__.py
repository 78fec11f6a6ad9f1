"""What runs saw, and the current record of each business, in MongoDB or SQLite."""
