"""The command line, link studies and plots."""
