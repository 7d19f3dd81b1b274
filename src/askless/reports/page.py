"""One self-contained HTML page for a command's results. It has no script and fetches nothing."""

import base64
import io
from collections.abc import Iterable
from importlib.resources import files
from typing import TYPE_CHECKING

from askless.errors import require
from askless.reports.pictures import Bars, Branching, Picture
from askless.reports.views import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def page(title: str, subject: str, views: Iterable[View], pictures: Iterable[Picture]) -> str:
    """The views' headlines, then the pictures, then all that the terminal would show."""
    jinja = require("jinja2", "plot").Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    jinja.tests["bars"] = lambda picture: isinstance(picture, Bars)
    jinja.tests["branching"] = lambda picture: isinstance(picture, Branching)
    jinja.filters["data_url"] = _data_url
    template = jinja.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return str(template.render(title=title, subject=subject, views=[*views], pictures=pictures))


def _data_url(figure: "Figure") -> str:
    """As an image, so that several drawings' identifiers cannot clash."""
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
