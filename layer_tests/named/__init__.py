"""ArmNN's named tests, as functions that take a factory and return a LayerTestResult."""
