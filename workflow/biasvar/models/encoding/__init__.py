"""Encoding of categories, free text, dates and missing values as numeric features."""
