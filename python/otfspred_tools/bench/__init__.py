"""Time and memory of every block, chain and command, beside their peers."""
