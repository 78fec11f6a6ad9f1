"""Files for people: spreadsheets, feeds and the HTML report."""
