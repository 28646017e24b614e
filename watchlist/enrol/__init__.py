"""Getting people onto the list: photos, dates and spreadsheets in, entries out."""
