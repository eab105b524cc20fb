"""A backend that takes every case and segfaults in it, for suite_speed.py and isolation.py."""

import ctypes

import armnn_py as ann


class Crashing(ann.ArrayWorkloadFactory):
    features = ann.ALL_FEATURES

    def run(self, descriptor, inputs, info):
        return ctypes.string_at(0)
