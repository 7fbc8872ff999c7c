"""The runner split: who is at work, and the log of one of them."""
