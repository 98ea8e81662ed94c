"""Scripts that measure accuracy and speed. Run one as `./run exec python -m benchmarks.<name>`."""
