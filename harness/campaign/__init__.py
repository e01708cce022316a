"""Planning campaigns and running their attempts."""
