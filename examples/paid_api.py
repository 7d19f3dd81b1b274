"""Find the reviews that need a reply, with a paid API, under its rate limit and a spending cap.

The API is a mock that this file starts on loopback, so nothing is really spent.

    pip install --group examples
    python examples/paid_api.py
"""

import asyncio
import random
import time
from collections import deque

from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer

import askless

CALLS_A_SECOND = 100
MOST_WORDS = 40
PRICE_OF_A_WORD = {"judge": 0.0002, "sentiment": 0.00001}


def needs_reply(api, max_spend):
    # Both checks use one API key, so they share one limit, with some room for uneven arrivals.
    key = askless.Limit(concurrency=8, rate=0.8 * CALLS_A_SECOND, timeout=10)

    def paid(model, name):
        async def ask(review):
            async with api.post(f"/{model}", data=review) as response:
                response.raise_for_status()  # a refused call is a failure, never a "no"
                reply = await response.json()
            askless.charge(reply["billed"])
            return reply["answer"]

        # The cap must know the most that a call can cost. `charge` then says what it did cost.
        return askless.check(ask, name=name, cost=MOST_WORDS * PRICE_OF_A_WORD[model], limit=key)

    expression = paid("judge", "reports_defect") & paid("sentiment", "unhappy")
    return askless.Rule(
        expression, max_spend=max_spend, on_cap="unknown", on_error="unknown", seed=0
    )


class MockApi:
    """Bills by the word, and refuses calls that come too fast."""

    def __init__(self):
        self.billed = 0.0
        self.refused = 0
        self.arrivals = deque(maxlen=CALLS_A_SECOND)
        self.app = web.Application()
        self.app.router.add_post("/{model}", self.answer)

    async def answer(self, request):
        now = time.monotonic()
        if len(self.arrivals) == CALLS_A_SECOND and now - self.arrivals[0] < 1:
            self.refused += 1
            raise web.HTTPTooManyRequests
        self.arrivals.append(now)
        model, review = request.match_info["model"], await request.text()
        await asyncio.sleep(0.02)
        bill = min(len(review.split()), MOST_WORDS) * PRICE_OF_A_WORD[model]
        self.billed += bill
        clue = "broke" if model == "judge" else "Awful"
        return web.json_response({"answer": clue in review, "billed": bill})


def reviews(count):
    rng = random.Random(0)
    for _ in range(count):
        mood = rng.choice(["Lovely.", "Just what I wanted.", "Good for the price.", "Awful."])
        thing = rng.choice(["kettle", "lamp", "umbrella"])
        yield f"{mood} The {thing} {rng.choice(['broke within a week', 'came on Tuesday'])}."


async def main(count=200, max_spend=0.25):
    mock = MockApi()
    async with TestServer(mock.app) as server, ClientSession(server.make_url("")) as api:
        rule = needs_reply(api, max_spend)
        decisions = [each async for each in rule.adecisions(reviews(count), concurrency=8)]
    print(rule.report())
    print(f"\nThe API billed ${mock.billed:.4f} of ${max_spend}, and refused {mock.refused} calls.")
    if undecided := [each for each in decisions if each.value is None]:
        print(f"{len(undecided)} reviews are undecided: {undecided[0].reason}")
    return decisions, mock


if __name__ == "__main__":
    asyncio.run(main())
