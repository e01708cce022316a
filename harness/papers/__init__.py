"""An offline corpus of papers: reading them in, searching them, and showing a dated part of them to a sandbox."""
