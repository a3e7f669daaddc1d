"""From a photo to outlined specimens: reading, chart, colour, scale, background, segmenting, pairing.

One coordinate convention holds throughout, ImageJ's: x runs right and y down in the upright photo,
and pixel (x, y) covers [x, x + 1] by [y, y + 1]. Pictures are uint8 sRGB arrays of shape
(height, width, 3), and masks are uint8 arrays of 0 and 1.
"""

from morpho.errors import MorphoError

try:
    import cv2  # noqa: F401
except ImportError as error:
    raise MorphoError(
        f"OpenCV cannot start ({error}). On Debian or Ubuntu run: sudo apt-get install libgl1 libglib2.0-0"
    ) from error
