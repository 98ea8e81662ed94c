DROP = {"root_slope_1": 0.5}
HIDDEN = {"intercept": [0.0]}
OUTPUT = [[0.0, 0.0, 0.0]]
SHAPE = {"intercept": [0.0, 0.0, 0.0]}
INTERVALS = {"intercept": [-3.0, -4.0, -1.0, -3.0, -4.0, -1.0, 0.3, 0.3, 0.0]}
