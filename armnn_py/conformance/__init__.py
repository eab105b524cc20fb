"""Runs cases on backends, judges the results, and says what is wrong."""
