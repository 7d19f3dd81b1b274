"""Makes `samples/9473277/` with that release, in the way that `make_samples.py` describes."""

import contextlib
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from askless.learn import RuleClassifier
from tests.compatibility import usage

FOLDER = usage.SAMPLES / "9473277"


def killed(command, files):
    Path("killed.py").write_text(
        Path("shop.py").read_text().replace("raise Conn", "os._exit(9) or Conn")
    )
    run = [sys.executable, "-m", "askless", *command.replace("shop.py", "killed.py").split()]
    assert subprocess.run(run, env=os.environ | {"OUTAGE_AT": "150"}).returncode == 9
    for file in files:
        shutil.copy(file, FOLDER / file.lstrip("."))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        usage.write_inputs(Path(folder))
        killed(usage.SHARDED, [".kept.journal", ".kept.learned"])
        killed(usage.PIPED, ["state.json", ".state.json.spent"])
    model = RuleClassifier(steps=500, random_state=0).fit(*usage.towns())
    (FOLDER / "RuleClassifier.pickle").write_bytes(pickle.dumps(model, protocol=5))
