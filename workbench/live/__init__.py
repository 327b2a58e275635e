"""The state of the live workbench, and the parts that its panels are made of."""
