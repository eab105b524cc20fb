"""Small graphs: the patterns that optimisers rewrite, and their near misses. `patterns.py` says how they multiply."""

from armnn_py.core.discovery import modules_in

modules_in(__name__)
