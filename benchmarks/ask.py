"""How busy `askless ask` keeps a server whose replies take 200 ms."""

import asyncio
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web
from common import data_folder, print_table
from judged import COLUMNS, read_judged

CONCURRENCY, SECONDS = 64, 0.2


async def rate(items, column, flags):
    answers, ends = {item["text"]: item[column] for item in items}, []

    async def reply(request):
        text = (await request.json())["messages"][-1]["content"]
        await asyncio.sleep(SECONDS)
        ends.append(time.monotonic())
        message = {"content": json.dumps({"answer": "yes" if answers[text] else "no"})}
        return web.json_response({"choices": [{"message": message}]})

    (app := web.Application()).router.add_post("/chat/completions", reply)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in items))
        command = (
            f"-m askless ask {{text}} in.jsonl --output out.jsonl --model gpt-4o-mini {flags} "
            f"-y --base-url http://127.0.0.1:{runner.addresses[0][1]} --concurrency {CONCURRENCY}"
        )
        process = await asyncio.create_subprocess_exec(
            sys.executable, *command.split(), cwd=folder, env=os.environ | {"OPENAI_API_KEY": "-"}
        )
        assert not await process.wait()
    await runner.cleanup()
    each_second = len(ends) / (ends[-1] - ends[0] + SECONDS)
    return f"{len(ends):,}", f"{each_second:.0f}", f"{each_second * SECONDS / CONCURRENCY:.0%}"


if __name__ == "__main__":
    judged = read_judged(data_folder(__doc__), *COLUMNS[0])
    runs = [("Exact answers", 6000, ""), ("`--max-error 0.05`", None, "--max-error 0.05 --seed 0")]
    rows = (
        [name, *asyncio.run(rate(judged.items[:size], judged.column, flags))]
        for name, size, flags in runs
    )
    print_table(["Run", "Calls", "A second", "Of the ideal"], rows)
