"""Pure functions from a specimen's mask and pixels to named numbers.

Lengths are in pixels; `morpho.descriptors.describe` applies the scale.
"""
