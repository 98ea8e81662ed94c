"""File formats, one module each. `registry.py` lists them and says how to add one."""
