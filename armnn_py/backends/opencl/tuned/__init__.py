"""Faster kernels for the commonest work. A layer's launcher asks its plan whether to use them."""
