import sys
from pathlib import Path

import pytest

from tests.jobs.paid import RULES


@pytest.fixture
def paid_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    Path("rules.py").write_text(RULES)
    Path("calls").touch()
