"""Whole models on the workload factories: one graph form, its importers, and MNN's five tools."""
