"""Written proofs and research progress, after Ulam's synthetic benchmark. People grade them."""
