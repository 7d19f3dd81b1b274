import pytest

from askless import InputError
from askless.integrations.llm.prices import Prices, Tokens, tokens_used

PLAIN = {"prompt_tokens": 1_000_000, "completion_tokens": 100_000}
CACHED = PLAIN | {"prompt_tokens_details": {"cached_tokens": 500_000}}
WRITTEN = PLAIN | {"prompt_tokens_details": {"cache_write_tokens": 1_000_000}}
OWN_KEY = {"cost": 0.5, "cost_details": {"upstream_inference_cost": 2}}


@pytest.mark.parametrize(
    ("given", "model", "usage", "bill"),
    [
        (None, "gpt-4o-mini", PLAIN, 0.15 + 0.06),
        (None, "gpt-4o-mini", CACHED, 0.075 + 0.0375 + 0.06),
        (None, "claude-haiku-4-5", WRITTEN, 1.25 + 0.5),
        ((1, 10), "gpt-4o-mini", CACHED, 0.75 + 1),
        ((1, 10), "mine", CACHED, 2),
        ((1, 10, 0.1, 2), "mine", CACHED, 0.55 + 1),
        ((1, 10, 0.1, 2), "mine", WRITTEN, 3),
        ((1, 10), "mine", PLAIN | OWN_KEY, 0.5),
        ((1, 10), "mine", PLAIN | OWN_KEY | {"is_byok": True}, 2.5),
    ],
)
def test_the_bill_is_the_providers(given, model, usage, bill):
    prices = Prices(given, model, "http://127.0.0.1/v1", None)
    assert prices.billed(usage, tokens_used(usage, Tokens(1))) == pytest.approx(bill)


@pytest.mark.parametrize("model", ["gpt-4o-mni", "claude-haiku-4-5", "google/gemma-4-31b-it:free"])
def test_an_unknown_price_is_never_zero(model):
    with pytest.raises(InputError, match="is not known"):
        Prices(None, model, "https://api.openai.com/v1/", None)
