"""Images in a prompt, from the forms in which Python programs and data sets hold them."""

import base64
import hashlib
import io
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from askless.errors import InputError

_KINDS = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"RIFF....WEBP"}
_MOST_BYTES = 20 << 20
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")


class Image(NamedTuple):
    kind: str
    data: bytes

    @property
    def url(self) -> str:
        return f"data:image/{self.kind};base64,{base64.b64encode(self.data).decode()}"

    @property
    def key(self) -> list[str]:
        return [self.kind, hashlib.sha256(self.data).hexdigest()]


def is_media(value: Any) -> bool:
    """Bytes, pixels, or a file as Hugging Face's datasets hold one."""
    return (
        isinstance(value, bytes | bytearray | memoryview)
        or getattr(value, "ndim", 0) in (3, 4)
        or hasattr(value, "getpixel")
        or (isinstance(value, dict) and value.keys() == {"bytes", "path"})
    )


def image_of(value: Any, field: str, *, may_read: bool) -> Image:
    """Only a prompt can say that a field `may_read` a file. An item's text must never do that."""
    if isinstance(value, dict) and is_media(value):
        value = value["bytes"] or value["path"]
    if isinstance(value, str | os.PathLike):
        if not may_read:
            raise InputError(f'"{field}" names a file. To send it, write {{{field}:image}}.')
        value = _loaded(os.fspath(value), field)
    elif not isinstance(value, bytes | bytearray | memoryview) and is_media(value):
        value = _encoded(value)
    data = bytes(value) if is_media(value) else b""
    if len(data) > _MOST_BYTES:
        raise InputError(
            f'The image in "{field}" is over {_MOST_BYTES >> 20} MiB. Make it smaller.'
        )
    for kind, start in _KINDS.items():
        if re.match(start, data, re.S):
            return Image(kind, data)
    raise InputError(f'"{field}" is neither text nor a PNG, JPEG, GIF or WebP image. Convert it.')


def _loaded(text: str, field: str) -> bytes:
    if prefix := _DATA_URL.match(text):
        return base64.b64decode(text[prefix.end() :])
    if not os.path.isfile(text):  # noqa: PTH113, since a Path would refuse a long text
        raise InputError(
            f'"{field}" is {text[:80]!r}, which is not a file. Download any URL first.'
        )
    with Path(text).open("rb") as file:
        return file.read(_MOST_BYTES + 1)


def _encoded(pixels: Any) -> bytes:
    import PIL.Image

    image = pixels if hasattr(pixels, "getpixel") else PIL.Image.fromarray(pixels)
    image = image if image.mode in ("RGB", "RGBA", "L") else image.convert("RGBA")
    image.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
