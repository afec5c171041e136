"""Writes the test images with Pillow, OpenCV and tifffile. Run it in this folder."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image

ORIENTATION = 274
# How a picture is stored so that each EXIF orientation shows it upright.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def write_alike() -> None:
    """Every file in alike/ looks like upright.png."""
    Path("alike").mkdir(exist_ok=True)
    y, x = np.mgrid[:6, :9]
    pixels = np.dstack([10 + 20 * x + 14 * y, 5 + 18 * x + 18 * y, 20 + 20 * x + 10 * y]).astype("uint8")
    upright = Image.fromarray(pixels)
    upright.save("upright.png")
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ORIENTATION] = orientation
        stored = upright.transpose(STORED[orientation]) if orientation > 1 else upright
        for kind in ("jpg", "png", "tif", "webp"):
            options = {"jpg": {"quality": 95, "optimize": True}, "webp": {"lossless": True}}.get(kind, {})
            stored.save(f"alike/orientation{orientation}.{kind}", exif=exif, **options)
    upright.save("alike/lossy.webp", quality=95)
    upright.save("alike/bad-exif.jpg", quality=95, optimize=True, exif=b"Exif\0\0II*\0garbage")
    for kind in ("jpg", "tif"):
        upright.convert("CMYK").save(f"alike/cmyk.{kind}", **({"quality": 95} if kind == "jpg" else {}))
    for kind in ("bmp", "gif", "png"):
        upright.quantize(54).save(f"alike/palette.{kind}")
    for kind in ("bmp", "tif"):
        cv2.imwrite(f"alike/opencv.{kind}", pixels[..., ::-1])
    wide = np.rot90(pixels.astype("uint16") * 257 + 1)
    tifffile.imwrite("wide-orientation6.tif", wide, byteorder=">", extratags=[(ORIENTATION, "H", 1, 6)])
    cv2.imwrite("opencv-alpha.tif", np.array([[[0, 0, 255, 51]]], "uint8"))
    tifffile.imwrite("planes.tif", pixels.transpose(2, 0, 1), planarconfig="separate", photometric="rgb")
    upright.convert("LA").save("grey-alpha.tif")
    upright.save("animated.webp", save_all=True, append_images=[upright.rotate(180)])


def write_restarts() -> None:
    """The files in restarts/ that start with the same sampling hold the same coefficients."""
    Path("restarts").mkdir(exist_ok=True)
    noise = np.random.default_rng(1).integers(0, 256, (19, 37, 3), "uint8")
    noise[:, 20:] //= 16
    for sampling in ("420", "422", "411"):
        factor = getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")
        for interval in (0, 1, 4):
            options = [cv2.IMWRITE_JPEG_PROGRESSIVE, 1, cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
            options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factor, cv2.IMWRITE_JPEG_QUALITY, 70]
            cv2.imwrite(f"restarts/{sampling}-{interval}.jpg", noise, options)


write_alike()
write_restarts()
