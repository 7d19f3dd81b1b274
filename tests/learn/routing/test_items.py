"""Text and mappings as a router's features."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from askless import InputError
from askless.learn import Router

TOPICS = {"code": ["python", "compiler", "segfault"], "chat": ["holiday", "recipe", "weather"]}


def questions(count=400):
    rng = np.random.default_rng(0)
    labels = rng.choice(list(TOPICS), count)
    return [f"Help {rng.integers(999)} with {rng.choice(TOPICS[each])}" for each in labels], labels


def make():
    return Router(TOPICS, seed=0)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_it_learns_from_text_and_replay_makes_the_same_picks_as_calls(form):
    (texts, labels), router, picks = questions(), make(), []
    for text, label in zip(texts, labels, strict=True):
        choice = router.choose(text)
        router.learn(text, choice, choice.action == label)
        picks.append(choice.action)
    assert make().replay(form(texts), labels).tolist() == picks
    assert (picks == labels)[200:].mean() > 0.95


def test_a_mappings_numbers_are_learned_and_their_scales_are_saved(tmp_path):
    sizes, router = np.random.default_rng(0).uniform(0, 1e6, 1500), make()
    items = [{"size": size, "plan": None, "tags": ["a", "b"]} for size in sizes]
    labels = np.where(sizes > 3e5, "code", "chat")
    router.replay(items, labels)
    router.save(path := tmp_path / "router.json")
    assert path.stat().st_size < 100_000
    for copy in make().load(path), pickle.loads(pickle.dumps(router)):
        assert ([copy.choose(item).action for item in items[:50]] == labels[:50]).mean() > 0.9


def test_it_follows_a_drop():
    (texts, _), rng, router = questions(3000), np.random.default_rng(0), make()
    router.replay(texts, rewards=rng.random((3000, 2)) < [0.9, 0.7])
    picks = router.replay(texts[:1000], rewards=rng.random((1000, 2)) < [0.4, 0.7])
    assert (picks == "chat")[800:].mean() > 0.8


def test_what_cannot_be_read_is_refused():
    with pytest.raises(InputError, match='use method="auto"'):
        Router(TOPICS, method="linear").choose("text")
    router = make()
    router.choose("text")
    with pytest.raises(InputError, match='"when" is a object'):
        router.choose({"when": object()})
    with pytest.raises(InputError, match="learned from text or mappings"):
        router.choose([1.0])
