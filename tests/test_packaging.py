"""askless as it is installed: in clean environments, outside the checkout. See `make test-all`."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RULES = """\
import askless
big = askless.check(lambda record: int(record["n"]) > 4, name="big", cost=1)
even = askless.check(lambda record: int(record["n"]) % 2 == 0, name="even", cost=5)
keep = even & big
"""
RAY = f"""\
import sys
sys.path.append({str(ROOT / "benchmarks")!r})
from local_ray import local_ray
import ray.data, askless
from askless.integrations.ray import filter_dataset
with local_ray():
    rule = askless.Rule(askless.check(lambda row: row["id"] > 6, name="late"))
    print("kept", filter_dataset(rule, ray.data.range(10), workers=1).count())
"""
LLM = f"""\
import sys
sys.path.append({str(ROOT / "tests" / "integrations")!r})
from chat_server import chat_server
import askless, openai
from askless.integrations.openai import judge
with chat_server() as server:
    client = openai.OpenAI(base_url=server.url, api_key="-")
    for batch_api in False, True:
        rule = askless.Rule(judge(client, "gpt-4o-mini", "?{{item}}", batch_api=batch_api))
        print(list(rule.map(["search", "bees"])), round(rule.report().spent * 1e7), end=" ")
"""
DATATROVE = """\
from datatrove.data import Document
from datatrove.pipeline.filters import LambdaFilter, RegexFilter
from askless.integrations.datatrove import Reorder
step = Reorder([RegexFilter("spam"), LambdaFilter(lambda page: len(page.text) > 2)])
print([page.text for page in step.run(Document(text, text) for text in ["a", "spam", "ham"])])
"""
ROUTER = "from askless.learn import Router; print(Router([7, 8]).replay([[1]] * 99, [8] * 99)[50:])"
FRAMES = """\
import askless, narwhals, pandas, polars, pyarrow
@askless.check(batch=4)
def big(rows):
    return (narwhals.from_native(rows)["n"] > 4).to_native()
even = askless.check(lambda row: row["n"] % 2 == 0, name="even")
table = pyarrow.table({"n": range(10), "text": pyarrow.array(["a"] * 10, pyarrow.string_view())})
for frame in table, polars.from_arrow(table), table.to_pandas(types_mapper=pandas.ArrowDtype):
    for rule, kept in (askless.Rule(big), 5), (askless.Rule(big & even), 2):
        assert len(rule.filter(frame)) == sum(map(bool, rule.decisions(frame))) == kept
        assert len(rule.mask(frame)) == 10
"""
LEARNERS = """\
import pandas, polars, warnings
from askless.learn import FuzzyHalfspace, RuleClassifier, ThreeTermDNF
warnings.filterwarnings("error", "X .* feature names")
columns = {"wet": [0, 0, 1, 1] * 10, "cold": [0, 1] * 20}
for frame in pandas.DataFrame(columns), polars.DataFrame(columns):
    for learner in RuleClassifier(steps=20), ThreeTermDNF(), FuzzyHalfspace():
        assert learner.fit(frame, columns["wet"]).feature_names_in_.tolist() == ["wet", "cold"]
        assert learner.predict(frame).tolist() == columns["wet"]
"""
RUN = "-m askless run rules.py:keep"
LABELLED = "table.csv --label big"
# For each extra: arguments for Python, and something that they must print.
JOBS = {
    "": [
        (f"{RUN} table.csv --output kept.jsonl.gz --workers 2", "40 records: 8 kept"),
        ("-m askless record rules.py:keep table.csv --output trace", "trace"),
        ("-m askless plan trace --json", '"order":["big","even"]'),
        ("-m askless replay trace", "adaptive"),
    ],
    "files": [
        (f"{RUN} table.csv --output kept.parquet", "8 kept"),
        (f"{RUN} kept.parquet --output again.parquet --values", "8 records: 8 kept"),
        (
            [
                "-c",
                "import openpyxl as x; (b := x.Workbook()).active['A1'] = 'n'; b.save('t.xlsx')",
            ],
            "",
        ),
        (f"{RUN} t.xlsx", "0 records"),
    ],
    "remote": [(f"{RUN} local://table.csv", "8 kept")],
    "plot": [(f"{RUN} table.csv --report out.html", "Wrote out.html")],
    "learn": [
        (f"-m askless learn {LABELLED} --steps 20", "n > 4"),
        (f"-m askless tradeoff {LABELLED} --learner halfspace --repeats 1", "The frontier"),
        (["-c", ROUTER], "8 8 8"),
    ],
    "llm": [(["-c", LLM], "[True, False] 132 [True, False] 66")],
    "ray": [(["-c", RAY], "kept 3")],
    "datatrove": [(["-c", DATATROVE], "['ham']")],
    "dataframes": [(["-c", FRAMES], ""), (["-c", LEARNERS], "")],
}


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


def python(arguments):
    arguments = arguments.split() if isinstance(arguments, str) else arguments
    return subprocess.run(["clean/bin/python", *arguments], capture_output=True, text=True)


def install(*requirements):
    uv("venv", "--python", sys.executable, "clean")
    uv("pip", "install", "--python", "clean/bin/python", *requirements)


def do_jobs(*extras):
    for arguments, expected in (job for extra in extras for job in JOBS[extra]):
        result = python(arguments)
        assert result.returncode == 0, result.stderr
        assert expected in result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    uv("build", "--out-dir", folder := tmp_path_factory.mktemp("dist"), ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in {"PYTHONPATH", "PYTHONDONTWRITEBYTECODE"} & os.environ.keys():
        monkeypatch.delenv(name)
    Path("rules.py").write_text(RULES)
    Path("table.csv").write_text("n,big\n" + "".join(f"{n},{n > 4}\n" for n in [*range(10)] * 4))


@pytest.mark.parametrize("extra", ["", *PROJECT["optional-dependencies"]])
def test_the_wheel_works_with_no_extra_and_with_each_alone(wheel, extra):
    install(f"{wheel}[{extra}]")
    do_jobs(extra)


def test_a_git_url_gives_the_command_and_a_missing_extra_is_named():
    install(f"git+{ROOT.as_uri()}")
    command = ["clean/bin/askless", "run", "rules.py:keep", "table.csv", "--output", "k.csv"]
    assert json.loads(subprocess.check_output([*command, "--json"]))["records"]["kept"] == 8
    jobs = {"files": JOBS["files"][0][0], "plot": JOBS["plot"][0][0], "learn": JOBS["learn"][1][0]}
    for extra, job in (jobs | {"llm": "-m askless ask {n} table.csv --model any"}).items():
        assert f'pip install ".[{extra}]"' in python(job).stderr


@pytest.mark.parametrize(
    "extras", [["files", "plot", "learn", "llm"], ["ray", "datatrove"]], ids="+".join
)
def test_the_lowest_versions_that_we_declare_work(wheel, extras):
    declared = [PROJECT["dependencies"], *map(PROJECT["optional-dependencies"].get, extras)]
    lowest = [each.replace(">=", "==") for listed in declared for each in listed]
    install(wheel, *lowest)
    do_jobs("", *extras)
    if "learn" in extras:
        uv("pip", "install", "--python", "clean/bin/python", "pandas", "polars", *lowest)
        do_jobs("dataframes")
