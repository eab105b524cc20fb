from hypothesis import HealthCheck, settings

pytest_plugins = ["pytester"]

# For the library's own property tests. Pick the long one with --hypothesis-profile=thorough.
settings.register_profile(
    "quick", max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile("quick")
