"""ONNX Runtime's CPU provider. Each layer becomes a model of one node, and each layer family has a file."""
