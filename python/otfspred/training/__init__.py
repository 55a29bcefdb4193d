"""Data sets, and training the GPT-2 on them. Needs the `train` extra."""
