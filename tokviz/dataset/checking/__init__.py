"""Running the rules on every row of a data set, and counting what they find."""
