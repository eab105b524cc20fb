"""Adapters for other runtimes. Each only translates: it never computes or repairs a result."""
