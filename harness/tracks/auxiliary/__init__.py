"""Work that a model does for us rather than as a contestant: judging, drafting and verifying.

Such work is an auxiliary campaign, so it is capped, metered, resumable and on the record under its own name. Its
problems are all hidden, since they hold responses and private solutions.
"""
