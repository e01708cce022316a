"""Problems stated in Lean, settled by the checker."""
