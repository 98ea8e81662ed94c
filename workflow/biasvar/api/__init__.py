"""The public functions and their result classes. `biasvar/__init__.pyi` exports them."""
