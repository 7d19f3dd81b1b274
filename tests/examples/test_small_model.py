import re
import sys

import pytest
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from examples.small_model import Judge, main

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def judge():
    try:
        return Judge()
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"The model cannot be downloaded: {error}")


def test_the_judge_knows_its_topics(judge):
    assert judge("Connect to a host on a given port.") == "network"
    assert judge("Open the file in bytes mode, read it, and close the file.") == "other"


@pytest.mark.usefixtures("judge")
def test_some_docstrings_are_predicted_within_the_budget(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["small_model.py", "--items", "1500", "--compare"])
    main()
    shown = capsys.readouterr().out
    assert int(re.search(r"(\d+) answers took a shortcut", shown)[1]) > 50
    assert "The labels are the same." in shown
    assert float(re.search(r"([\d.]+)% were wrong\.$", shown, re.M)[1]) <= 5
