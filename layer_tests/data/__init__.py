"""Input data that depends on a seed alone.

Case ids promise their data, and tests/test_catalogue.py pins it: add new recipes, and leave these as they are.
"""
