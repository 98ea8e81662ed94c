"""The teaching book: an opening lesson, and reproductions of texts on bias and variance."""
