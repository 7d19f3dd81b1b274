import shutil

import pytest

from tests.compatibility.usage import SAMPLES, write_inputs


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work in a folder that holds the inputs, and the trace and plan that the release made."""
    write_inputs(tmp_path)
    shutil.copytree(SAMPLES / "trace", tmp_path / "trace")
    shutil.copy(SAMPLES / "plan.json", tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
