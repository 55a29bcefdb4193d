"""Finds what is wrong with an install. Needs only the standard library to start."""
