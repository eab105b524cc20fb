from hypothesis import HealthCheck, settings

from armnn_py.core.layer_type import LayerType
from armnn_py.layer_tests.catalogue import chosen_layers

collect_ignore = ["armnn_py", "benchmarks", "docs", "examples", "reference"]

# For the library's own property tests. Pick the long one with --hypothesis-profile=thorough.
settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile("quick")


def pytest_generate_tests(metafunc):
    """A test of the library that takes `each_layer` runs for every layer, or for those of --armnn-layer."""
    if "each_layer" in metafunc.fixturenames:
        layers = chosen_layers(metafunc.config.option.armnn_layer)
        metafunc.parametrize("each_layer", [each for each in layers if each is not LayerType.Graph])


def pytest_ignore_collect(collection_path, config):
    """`pytest -k Pooling3d` means the layer's cases, and not the library's own tests that mention it."""
    first_word = config.option.keyword.partition(" ")[0].lower()
    if collection_path == config.rootpath / "tests" and first_word in map(str.lower, LayerType):
        return True
    return None
