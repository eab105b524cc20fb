"""The Vulkan, Metal and OpenGL backends, on wgpu. Each layer family has a `.wgsl` file, and a `.py` file that plans
its launches.
"""
