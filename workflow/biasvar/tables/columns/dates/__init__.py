"""Date parsing. `parsing.read_dates` reads a column, and the other modules parse its parts."""
