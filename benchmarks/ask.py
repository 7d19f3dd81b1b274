"""How busy `askless ask` keeps a server that replays a judge's answers in 200 ms each."""

import asyncio
import csv
import json
import os
import shlex
import sys
import tempfile
import time
from asyncio.subprocess import PIPE
from pathlib import Path

from aiohttp import web
from common import data_folder, print_table
from judged import COLUMNS, read_judged

CONCURRENCY, SECONDS = 64, 0.2
COMMAND = 'askless ask "Is this paper about search, recommendation or ads? {title}" papers.csv'
FLAGS = "--model gpt-4o-mini --min-recall 0.9 --min-precision 0.9 --output kept.csv"


async def ask(items, column, flags, seconds):
    """When each reply was sent, the report, and the titles that were kept."""
    answers, ends = {item["text"]: item[column] for item in items}, []

    async def reply(request):
        system, user = (each["content"] for each in (await request.json())["messages"])
        await asyncio.sleep(seconds)
        ends.append(time.monotonic())
        answer = "yes" if answers[user.partition("? ")[2]] else "no"
        usage = {"prompt_tokens": 40 + len(system + user) // 4, "completion_tokens": 5}
        message = {"content": json.dumps({"answer": answer})}
        return web.json_response({"choices": [{"message": message}], "usage": usage})

    (app := web.Application()).router.add_post("/chat/completions", reply)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    server = {
        "OPENAI_API_KEY": "-",
        "OPENAI_BASE_URL": f"http://127.0.0.1:{runner.addresses[0][1]}",
    }
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "papers.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["title"], *([item["text"]] for item in items)])
        arguments = shlex.split(f"-m {COMMAND} {flags} --seed 0 -y")
        options = {"cwd": folder, "env": os.environ | server | {"COLUMNS": "120"}, "stderr": PIPE}
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, **options)
        report = (await process.communicate())[1].decode()
        assert not process.returncode, report
        with Path(folder, "kept.csv").open(encoding="utf-8", newline="") as file:
            kept = [row["title"] for row in csv.DictReader(file)]
    await runner.cleanup()
    return ends, report, kept


def rate(name, items, column, flags):
    flags += f" --model gpt-4o-mini --output kept.csv --concurrency {CONCURRENCY}"
    ends, *_ = asyncio.run(ask(items, column, flags, SECONDS))
    each_second = len(ends) / (ends[-1] - ends[0] + SECONDS)
    return (
        name,
        f"{len(ends):,}",
        f"{each_second:.0f}",
        f"{each_second * SECONDS / CONCURRENCY:.0%}",
    )


if __name__ == "__main__":
    _, items, _, column = read_judged(data_folder(__doc__), *COLUMNS[0])
    exact = rate("Exact answers", items[:6000], column, "")
    budget = rate("`--max-error 0.05`", items, column, "--max-error 0.05")
    print_table(["Run", "Calls", "A second", "Of the ideal"], [exact, budget])
    _, report, kept = asyncio.run(ask(items, column, FLAGS, 0))
    print(report, file=sys.stderr)
    true = [item["text"] for item in items if item[column]]
    found = sum(map({*true}.__contains__, kept))
    recall, precision = found / len(true), found / len(kept)
    print(f"The README's run found {recall:.1%} of the matches, at a precision of {precision:.1%}.")
