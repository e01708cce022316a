"""The meter and the clocks that hold an attempt to its budget."""
