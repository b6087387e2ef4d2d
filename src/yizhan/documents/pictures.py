"""Opens pictures from people we do not know."""

from io import BytesIO

from PIL import Image, ImageOps

from yizhan.core.errors import Problem

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF")
_MOST_PIXELS = 64_000_000


def open_picture(data: bytes) -> Image.Image:
    """Reads only the header, so a small file that would unpack to gigabytes is refused in time."""
    too_large = Problem(
        "The picture has over {most_pixels} million pixels.",
        next_step="Make it smaller.",
        most_pixels=_MOST_PIXELS // 10**6,
    )
    try:
        picture = Image.open(BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError):
        raise unreadable_picture() from None
    if picture.width * picture.height > _MOST_PIXELS:
        raise too_large
    return picture


def unreadable_picture() -> Problem:
    return Problem("The picture is damaged or of an unknown kind.", next_step="Save it as JPEG or PNG.")


def flatten(picture: Image.Image) -> Image.Image:
    """Upright, and on white: dark text on a clear background would vanish on black."""
    picture = ImageOps.exif_transpose(picture)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
