"""Column type inference, and the parsers of numbers, dates, times and labels."""
