"""Runs cases on backends, judges the results, and says what is wrong."""

# Here, so that the commands and the pytest plugin can show them without importing NumPy.
DEFAULT_MAX_ELEMENTS = 2**28
DEFAULT_TIMEOUT = 180.0  # a correct but direct kernel needs a minute for ArmNN's large pooling test
