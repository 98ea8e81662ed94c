"""The forecast's corpus of learning curves, the fit of its weights, and its backtest."""
