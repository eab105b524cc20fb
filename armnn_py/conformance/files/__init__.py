"""Cases on disk: case files, and the frozen exports that are built on them."""
