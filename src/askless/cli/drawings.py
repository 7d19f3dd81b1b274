"""The `--plot` and `--report` flags, which several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.terminal import say
from askless.errors import InputError, require
from askless.files.atomic import atomic_path, check_folder
from askless.reports.page import page
from askless.reports.pictures import Picture
from askless.reports.views import View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Plot = Annotated[Path | None, Option(help="Draw the chart in a .png, .svg or .pdf file.")]
Page = Annotated[
    Path | None, Option(help="Write a self-contained .html page. It needs the plot extra.")
]


def check_destination(option: str, path: Path | None, *suffixes: str) -> None:
    """Refuse a path that cannot be written before the work starts, not after it."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"{option} {path}: the name must end in {' or '.join(suffixes)}.")
    if path:
        check_folder(path)


def check_drawings(*, plot: Path | None = None, report: Path | None = None) -> None:
    check_destination("--plot", plot, ".png", ".svg", ".pdf")
    check_destination("--report", report, ".html", ".htm")
    if plot or report:
        require("matplotlib", "plot")
        require("jinja2", "plot")


def write_plot(path: Path, figure: "Figure") -> None:
    with atomic_path(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower(), dpi=130)
    say(f"Drew {path}.")


def write_page(
    path: Path, command: str, subject: str, views: Iterable[View], pictures: Iterable[Picture]
) -> None:
    text = page(f"askless {command}", subject, views, pictures)
    with atomic_path(path) as draft:
        draft.write_text(text, "utf-8", errors="backslashreplace")
    say(f"Wrote {path}.")
