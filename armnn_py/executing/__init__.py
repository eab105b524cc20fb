"""Gets one layer's outputs from a backend, in this process or in a worker."""

# Here, so that the commands and the pytest plugin can show it without importing NumPy.
DEFAULT_TIMEOUT = 180.0  # a correct but direct kernel needs a minute for ArmNN's large pooling test
DEFAULT_MAX_CRASHES = 10  # enough for the summary to find what they share
