"""Data types, tensors, handles, workloads and factories: what every layer and backend stands on."""

import time

LOADED_AT = time.time()
"""A source file that has changed since then may not be the code that runs."""
