"""The backtest of the answer. `__main__` describes the command."""
