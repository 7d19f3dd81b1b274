"""`Router` as its users see it."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from askless import InputError
from askless.learn import Choice, Router

UCB = ["kernel", "linear", "diagonal"]
METHODS = [*UCB, "banditron", "halving", "perceptron"]
SAMPLE = Path(__file__).parent.parent / "router-version-1.json"


def stream(rows=1500, seed=0):
    """Three clusters, named by the axis that each lies along."""
    rng = np.random.default_rng(seed)
    numbers = rng.integers(3, size=rows)
    return np.eye(3)[numbers] + rng.normal(0, 0.15, (rows, 3)), np.array(list("xyz"))[numbers]


def make(method, **options):
    return Router(list("xyz"), method=method, seed=1, **options, **SMALL.get(method, {}))


SMALL = {"halving": {"levels": 3}}


def one_by_one(router, rows, labels):
    picks = []
    for x, label in zip(rows, labels, strict=True):
        choice = router.choose(x)
        router.learn(x, choice, choice.action == label, label=label)
        picks.append(choice.action)
    return np.array(picks)


@pytest.mark.parametrize("method", METHODS)
def test_it_learns_and_replay_makes_the_same_picks_as_calls(method):
    rows, labels = stream()
    picks = make(method).replay(rows, labels)
    assert (picks == one_by_one(make(method), rows, labels)).all()
    assert (picks != labels)[-500:].mean() < (0.2 if method == "banditron" else 0.02)


@pytest.mark.parametrize("method", [*UCB, "banditron", "perceptron"])
def test_the_scale_of_the_features_does_not_matter(method):
    rows, labels = stream(300)
    stretched = rows * [2.0**40, 1, 2.0**-40]
    assert (make(method).replay(stretched, labels) == make(method).replay(rows, labels)).all()


@pytest.mark.parametrize("method", UCB)
@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_the_unit_of_the_reward_does_not_matter(method, unit):
    rows, labels = stream()
    picks = make(method).replay(rows, rewards=unit * (labels[:, None] == list("xyz")))
    assert (picks != labels)[-500:].mean() < 0.02


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("row", [0, 1, 16, 17, 500])
def test_one_wild_value_does_not_flatten_its_column(row, form):
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    labels, rows[row, 0] = rows[:, 0] > 0, -1e9
    picks = Router([False, True], method="linear", seed=0).replay(form(rows), labels)
    assert (picks == labels)[-500:].mean() > 0.93


def test_it_learns_from_a_log_of_choices_that_it_did_not_make():
    (rows, labels), router = stream(600), make("linear", exploration=0)
    for x, label, action in zip(rows, labels, "xyz" * 200, strict=True):
        router.learn(x, Choice(action, 1 / 3), action == label)
    assert [router.choose(x).action for x in np.eye(3)] == list("xyz")


def test_pandas_costs_and_rewards_go_by_name():
    rows, labels = stream()
    rewards = pd.DataFrame({action: labels == action for action in "zxy"})
    assert (make("linear").replay(rows, rewards=rewards) == labels).mean() > 0.9
    priced = make("linear", costs=pd.Series({"z": 0, "x": 9, "y": 9}))
    assert (priced.replay(rows, labels) == "z").mean() > 0.9


def test_a_file_takes_numpys_numbers_and_needs_names_that_last(tmp_path):
    path = tmp_path / "router.json"
    Router([object(), len], exploration=np.float64(0.1)).save(path)
    assert json.loads(path.read_text())["actions"] == ["object", "len"]
    with pytest.raises(InputError, match='2 actions go by "object"'):
        Router([object(), object()]).save(path)


def test_the_default_learns_what_no_halfspace_can():
    rows = np.random.default_rng(0).normal(size=(3000, 2))
    labels = (rows[:, 0] * rows[:, 1] > 0).astype(int)
    errors = {
        method: (Router([0, 1], method=method, seed=0).replay(rows, labels) != labels)[1000:].mean()
        for method in ("auto", "linear")
    }
    assert errors["auto"] < 0.1 < 0.3 < errors["linear"]


def test_wide_sparse_rows_are_learned_without_being_made_dense():
    rng, width = np.random.default_rng(0), 2**20
    labels = rng.integers(3, size=900)
    columns = np.column_stack([labels, rng.integers(3, width, (900, 4))]).ravel()
    rows = sparse.csr_array((np.ones(4500), columns, np.arange(0, 4501, 5)), shape=(900, width))
    router = Router([0, 1, 2], seed=0)
    assert (router.replay(rows, labels) != labels)[-300:].mean() < 0.03
    assert router.choose(rows[[0]]).action == labels[0]
    assert "diagonal" in repr(router)


def test_lists_integers_views_and_sparse_rows_are_the_same_item():
    forms = [[1, 0, 2], np.array([1, 0, 2]), np.array([1.0, 9, 0, 9, 2])[::2]]
    choices = set()
    for x in [*forms, sparse.csr_matrix([1, 0, 2]), np.array([[1.0, 0, 2]])]:
        router = make("auto")
        router.replay(*stream(100))
        choices.add(router.choose(x))
    assert len(choices) == 1


@pytest.mark.parametrize("method", [*UCB, "banditron"])
def test_rewards_may_come_late_and_out_of_order(method):
    (rows, labels), rng, router = stream(3000), np.random.default_rng(0), make(method)
    for batch in np.split(np.arange(3000), 30):
        choices = {at: router.choose(rows[at]) for at in batch}
        for at in rng.permutation(batch):
            router.learn(rows[at], choices[at], choices[at].action == labels[at])
    assert np.mean([choices[at].action != labels[at] for at in batch]) < 0.2


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("method", UCB)
def test_easy_items_go_to_the_cheap_action(method, seed):
    rng = np.random.default_rng(seed)
    hard = rng.random(4000) < 0.4
    rows = np.column_stack([hard, rng.normal(size=(4000, 10))])
    worked = rng.random((4000, 2)) < np.where(hard[:, None], [0.2, 0.95], [0.9, 0.95])
    router = Router(["cheap", "dear"], method=method, costs={"dear": 0.3, "cheap": 0.01}, seed=0)
    dear = router.replay(rows, rewards=worked) == "dear"
    assert (dear == hard)[2000:].mean() > 0.9


def test_a_choices_probability_is_how_often_it_is_made():
    router = make("linear", exploration=0.3)
    router.replay(*stream(300))
    choices = [router.choose([1.0, 0, 0]) for _ in range(3000)]
    assert {choice.action: round(choice.probability, 9) for choice in choices} == {
        "x": 0.8,
        "y": 0.1,
        "z": 0.1,
    }
    for choice in set(choices):
        assert choices.count(choice) / 3000 == pytest.approx(choice.probability, abs=0.025)


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_or_pickled_router_goes_on_as_it_would_have(method, tmp_path):
    (rows, labels), router = stream(400), make(method)
    router.replay(rows[:200], labels[:200])
    router.save(tmp_path / "router.json")
    copies = make(method).load(tmp_path / "router.json"), pickle.loads(pickle.dumps(router))
    expected = router.replay(rows[200:], labels[200:])
    assert all((copy.replay(rows[200:], labels[200:]) == expected).all() for copy in copies)


def test_a_file_of_version_1_opens():
    router = Router(list("xyz"), method="linear", exploration=0).load(SAMPLE)
    assert [router.choose(x).action for x in np.eye(3)] == list("xyz")


def test_a_file_of_version_1_keeps_its_weights_and_says_what_it_did_not_count():
    router = Router(list("zwyx"), method="linear", exploration=0).load(SAMPLE)
    router.learn([1, 0, 0], Choice("x", 1), 0.001)
    assert [router.choose(x, exclude=["w"]).action for x in np.eye(3)] == list("xyz")
    assert "leaves out 300 rewards" in repr(router.report())


def test_a_file_of_version_2_opens():
    router = Router(list("xy"), exploration=0).load(SAMPLE.with_name("router-version-2.json"))
    assert [router.choose({"size": size}).action for size in (1, 8)] == list("xy")
    assert sum(each.rewards for each in router.report().actions.values()) == 200


@pytest.mark.parametrize("method", UCB)
def test_an_action_added_after_loading_is_learned_and_the_rest_are_remembered(method, tmp_path):
    (rows, labels), router = stream(3000), Router(list("xy"), method=method, seed=0)
    rewards = pd.DataFrame({action: labels == action for action in "xyz"})
    router.replay(rows[:1500], rewards=rewards[["x", "y"]][:1500])
    router.save(tmp_path / "router.json")
    grown = Router(list("zyx"), method=method, exploration=0).load(tmp_path / "router.json")
    assert grown.report().actions["x"] == router.report().actions["x"]
    assert [grown.choose(x, exclude=["z"]).action for x in np.eye(3)[:2]] == list("xy")
    assert (grown.replay(rows[1500:], labels[1500:]) == labels[1500:])[500:].mean() > 0.97


def test_auto_keeps_its_method_when_more_actions_would_have_chosen_another(tmp_path):
    router = make("auto")
    router.replay(*stream(20))
    router.save(tmp_path / "router.json")
    assert "kernel" in repr(Router([*"xyz", *range(100)]).load(tmp_path / "router.json"))


@pytest.mark.parametrize("method", UCB)
def test_an_excluded_action_is_never_picked_and_the_rest_share_its_chance(method):
    (rows, labels), router = stream(300), make(method, exploration=0.3)
    router.replay(rows, labels)
    choices = {router.choose([1.0, 0.6, 0], exclude={"x"}) for _ in range(100)}
    assert sorted(round(choice.probability, 9) for choice in choices) == [0.15, 0.85]
    assert {choice.action for choice in choices} == {"y", "z"}
    assert set(router.replay(rows, labels, exclude=["x", "z"])) == {"y"}


def test_the_papers_methods_keep_all_their_actions():
    with pytest.raises(InputError, match="cannot exclude"):
        make("banditron").choose([1], exclude=["x"])
    with pytest.raises(TypeError, match=r"such as \['x'\]"):
        make("auto").choose([1], exclude="x")


@pytest.mark.parametrize("play", [one_by_one, Router.replay])
def test_the_report_counts_each_pick_at_the_price_of_its_time(play, tmp_path):
    (rows, labels), router = stream(200), make("linear", costs=[0.125, 0, 0])
    picks = play(router, rows, labels)
    router.save(tmp_path / "router.json")
    router = make("linear", costs=[4, 0, 0]).load(tmp_path / "router.json")
    router.choose(rows[0], exclude=["y", "z"])
    x, count = router.report().actions["x"], (picks == "x").sum()
    assert (x.picks, x.rewards, x.cost) == (count + 1, count, count / 8 + 4)
    assert x.reward == ((picks == "x") & (labels == "x")).sum()
    assert json.loads(json.dumps(router.report().to_dict()))["actions"][0]["picks"] == x.picks


def test_new_costs_apply_to_a_loaded_router():
    router = Router(list("xyz"), method="linear", exploration=0, costs=[9, 9, 0]).load(SAMPLE)
    assert {router.choose(x).action for x in np.eye(3)} == {"z"}


def test_a_file_that_does_not_fit_is_refused_and_changes_nothing(tmp_path):
    with pytest.raises(InputError, match=r"saved with actions=\['x', 'y', 'z'\]"):
        Router(list("xy")).load(SAMPLE)
    with pytest.raises(InputError, match="saved with method='linear', not 'auto'"):
        make("auto").load(SAMPLE)
    router, path = make("linear"), tmp_path / "router.json"
    for change in {"width": 4}, {"checksum": 0}:
        saved = json.loads(SAMPLE.read_text())
        path.write_text(json.dumps(saved | {"model": saved["model"] | change}))
        with pytest.raises(InputError, match="damaged"):
            router.load(path)
    assert repr(router) == repr(make("linear"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": ["a"]}, "at least two"),
        ({"actions": ["a", "b", "a"]}, "'a' stands twice"),
        ({"method": "banditon"}, 'Did you mean "banditron"'),
        ({"costs": {"small": 1, "lage": 2}}, 'Did you mean "large"'),
        ({"costs": [1]}, "2 actions, but 1 costs"),
        ({"costs": [1, -1]}, "cost of large must be finite"),
        ({"costs": [1, 2], "method": "halving"}, "cannot weigh costs"),
        ({"levels": 3}, 'Only method="halving"'),
        ({"exploration": 2}, "from 0 to 1"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Router(**{"actions": ["small", "large"]} | options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda router: router.choose([1, 2]), "from 3 features, but got 2"),
        (lambda router: router.choose(np.array([1, np.nan, 2])), "finite"),
        (lambda router: router.choose([1, "a", 2]), "as a dict"),
        (lambda router: router.choose({"a": 1}), "learned from rows of numbers"),
        (lambda router: router.choose([1, 2, 3], exclude=list("xyz")), "Every action"),
        (lambda router: router.choose([1, 2, 3], exclude=["w"]), "not one of the actions"),
        (lambda router: router.choose(np.eye(3)), "use replay"),
        (lambda router: router.learn([1, 2, 3], Choice("x", 1), np.nan), "finite number"),
        (lambda router: router.learn([1, 2, 3], Choice("x", 1), None), "finite number"),
        (lambda router: router.learn([1, 2, 3], Choice("w", 1), 1), "not one of the actions"),
        (lambda router: router.replay(np.eye(3), list("xy")), "3 rows, but 2 labels"),
        (lambda router: router.replay(np.eye(3), rewards=np.eye(2)), r"shape \(3, 3\)"),
        (lambda router: router.replay(np.eye(3)), "labels or rewards"),
    ],
)
def test_bad_calls_are_refused_and_teach_nothing(call, message):
    router, twin = make("auto", exploration=0), make("auto", exploration=0)
    for each in router, twin:
        each.replay(*stream(50))
    with pytest.raises(InputError, match=message):
        call(router)
    assert (router.replay(*stream(50)) == twin.replay(*stream(50))).all()


def test_what_would_not_fit_in_memory_is_refused_at_once():
    with pytest.raises(InputError, match='Use method="diagonal"'):
        make("linear").choose(np.ones(100_000))
    with pytest.raises(InputError, match=r"5\^\(3×10\) hypotheses"):
        Router(list("xyz"), method="halving", dimensions=10, levels=5).choose(np.ones(20))
