import os
from pathlib import Path

import pytest

from askless.errors import InputError
from askless.jobs.outputs.overwrites import refuse_overwrites


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").touch()
    Path("link").symlink_to("in")
    Path("folder").mkdir()


@pytest.mark.parametrize(
    ("input", "output", "rejected", "message"),
    [
        ("in", "link", "b", "INPUT and --output are both link"),
        ("in", "a", "folder/../a", "--output and --rejected are both"),
        ("in", "-", "-", "both standard output"),
        ("folder", "folder/a", "b", "inside the input"),
    ],
)
def test_refusals(input, output, rejected, message):
    with pytest.raises(InputError, match=message):
        refuse_overwrites(
            {"INPUT": Path(input)}, {"--output": Path(output), "--rejected": Path(rejected)}
        )


def test_pipes_and_the_null_device_are_no_clash():
    dash, null = Path("-"), Path(os.devnull)
    refuse_overwrites({"INPUT": dash}, {"a": dash, "b": null, "c": null, "d": None})
