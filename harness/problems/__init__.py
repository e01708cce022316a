"""Problems and versioned sets of them."""
