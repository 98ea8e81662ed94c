"""Locating the header and the data rows among the cells of a text file or a spreadsheet."""
