"""The fork server that runs the scripts of the rules, and what those scripts share."""
