from pathlib import Path

import pytest
from mypy import api


@pytest.mark.slow
def test_mypy_finds_every_planted_mistake_and_nothing_else():
    program = Path(__file__).with_name("typed_program.py")
    output, errors, status = api.run(["--strict", "--follow-imports=silent", str(program)])
    assert status == 0, output + errors
