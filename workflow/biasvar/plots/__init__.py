"""The figures of a decomposition and of a study, in one shared style."""
