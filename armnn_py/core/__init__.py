"""Data types, tensors, handles, workloads and factories: what every layer and backend stands on."""
