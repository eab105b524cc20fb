"""The OpenCL backend. Each layer family has a `.cl` file, and a `.py` file that plans its kernels' launches.

Those kernels take any type and shape. `tuned/` has faster ones for the commonest work.
"""
