"""The OpenCL backend. Each layer family has a `.cl` file, and a `.py` file that launches its kernels."""
