import re
import sys

import pytest
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

from examples.semantic_filter import Judge, main

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def judge():
    try:
        return Judge()
    except (HfHubHTTPError, LocalEntryNotFoundError) as error:
        pytest.skip(f"The model cannot be downloaded: {error}")


def test_the_judge_knows_networking_from_other_topics(judge):
    assert judge("Connect to a host on a given port.")
    assert not judge("Open the file in bytes mode, read it, and close the file.")


@pytest.mark.usefixtures("judge")
def test_the_stand_in_answers_some_docstrings_within_the_budget(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["semantic_filter.py", "--items", "800", "--compare"])
    main()
    shown = capsys.readouterr().out
    assert int(re.search(r"(\d+) of 800 answers were shortcuts", shown)[1]) > 50
    assert float(re.search(r"Wrong: ([\d.]+)%", shown)[1]) <= 5
