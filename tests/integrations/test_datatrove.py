"""The step is held to datatrove itself, given the same filters in their written order."""

import json
import random
import subprocess
import sys
from collections import Counter

import multiprocess
import pytest
from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline import filters
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.formatters import SymbolLinesFormatter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.word_tokenizers import WordTokenizer

import askless
from askless.integrations.datatrove import Reorder, movable

WORDS = ["the", "and", "with", "that", *(f"word{letter}{n}" for letter in "abc" for n in range(99))]
ENDINGS = [".", ".", ".", ". [1]", "", " javascript."]


class Blanks(WordTokenizer):
    """Stands in for spaCy, which is large."""

    word_tokenize = staticmethod(str.split)
    sent_tokenize = span_tokenize = None


class Multiples(BaseFilter):
    """Drops multiples of a number, and has a price, so that the order never depends on a clock."""

    def __init__(self, of, price=1, **options):
        super().__init__(**options)
        self.of, self.price, self.batches = of, price, []

    def filter(self, doc):
        askless.charge(self.price)
        return int(doc.id) % self.of != 0 or (False, f"multiple_of_{self.of}")

    def filter_batch(self, batch):
        self.batches.append(len(batch))
        return [self.filter(doc) for doc in batch]


def pages(count=200):
    rng = random.Random(0)
    for number in range(count):
        lines = [
            " ".join(rng.choices(WORDS, k=rng.randint(2, 60))) + rng.choice(ENDINGS)
            for _ in range(rng.randint(0, 14))
        ]
        text = "\n".join(lines * rng.choice([1, 1, 1, 2])) or "?"
        yield Document(text, str(number), metadata={"url": f"page/{number}"})


def numbers(count):
    return (Document("text", str(number)) for number in range(1, count + 1))


def in_turn(steps, documents):
    for step in steps:
        documents = step(documents)
    return list(documents)


def read(folder):
    lines = (line for path in folder.rglob("*.jsonl") for line in path.read_text().splitlines())
    return sorted(map(json.loads, lines), key=lambda record: int(record["id"]))


def writer(folder):
    return JsonlWriter(str(folder), compression=None)


def tag(doc):
    doc.metadata["lines"] = doc.text.count("\n")
    return True


def mixture(dropped):
    language = Blanks()
    return [
        filters.GopherRepetitionFilter(language=language, exclusion_writer=writer(dropped / "a")),
        filters.GopherQualityFilter(language=language, exclusion_writer=writer(dropped / "b")),
        filters.RegexFilter("worda1 wordb", exclusion_writer=writer(dropped / "c")),
        filters.SamplerFilter(0.9, seed=1, exclusion_writer=writer(dropped / "d")),
        filters.C4QualityFilter(writer(dropped / "e"), min_num_sentences=-1),
        SymbolLinesFormatter(),
        filters.LambdaFilter(tag),
        filters.RegexFilter(r"javascript|\[1\]", exclusion_writer=writer(dropped / "f")),
        filters.FineWebQualityFilter(writer(dropped / "g"), language=language),
        filters.C4ParagraphFilter(writer(dropped / "h")),
        movable(filters.LambdaFilter(lambda doc: doc.metadata["lines"] % 4, writer(dropped / "i"))),
    ]


@pytest.mark.parametrize("strategy", ["adaptive", "written"])
def test_the_same_documents_are_kept_and_every_other_is_written(tmp_path, strategy):
    expected = in_turn(mixture(tmp_path / "before"), pages())
    step = Reorder(mixture(tmp_path / "after"), strategy=strategy)
    assert list(step(pages())) == expected
    assert len(expected) > 10
    dropped = [[each["id"] for each in read(tmp_path / name)] for name in ("before", "after")]
    assert dropped[0] == dropped[1]
    assert [report.strategy for report in step.reports()] == [strategy] * 2


def test_the_written_order_gives_the_same_statistics_and_reasons(tmp_path):
    before, after = mixture(tmp_path / "before"), mixture(tmp_path / "after")
    in_turn(before, pages())
    step = Reorder(after, strategy="written")
    in_turn([step], pages())
    assert [each.stats.stats for each in after] == [each.stats.stats for each in before]
    for name in "abcdefghi":
        assert read(tmp_path / "after" / name) == read(tmp_path / "before" / name)
    assert step.stats["RegexFilter 2/total"] == before[7].stats["total"]
    assert step.stats["C4QualityFilter/line-kept"] == before[4].stats["line-kept"]


def test_a_cheap_selective_filter_moves_ahead_and_gives_its_reason(tmp_path):
    dear, cheap = Multiples(97, price=50), Multiples(2, exclusion_writer=writer(tmp_path))
    step = Reorder([movable(dear), movable(cheap)])
    assert len(list(step(numbers(970)))) == 480
    assert step.reports()[0].order == ["Multiples 2", "Multiples"]
    assert dear.stats["total"].total < 550
    reasons = Counter(each["metadata"]["filter_reason"] for each in read(tmp_path))
    assert reasons == {"multiple_of_2": cheap.stats["dropped_multiple_of_2"].total}


def test_only_known_and_declared_filters_move():
    class RegexFilter(filters.RegexFilter):
        pass

    def moves(step):
        return len(Reorder([filters.C4ParagraphFilter(), step]).groups) == 1

    def fasttext(mode, labels):
        step = object.__new__(filters.FastTextClassifierFilter)  # without its dependencies
        step.filter_mode, step.save_labels_in_metadata = mode, labels
        return step

    assert moves(fasttext("DOCUMENT", labels=False))
    assert not moves(fasttext("DOCUMENT", labels=True))
    assert not moves(fasttext("PARAGRAPH", labels=False))
    assert not moves(object.__new__(filters.LanguageFilter))
    assert moves(filters.C4BadWordsFilter())
    assert moves(movable(Multiples(2)))
    assert not moves(filters.C4BadWordsFilter(keep_fraction=0.1))
    assert not moves(filters.C4QualityFilter())
    assert not moves(filters.SamplerFilter())
    assert not moves(filters.LambdaFilter(bool))
    assert not moves(RegexFilter("x"))
    assert not moves(Multiples(2))


def test_a_batched_filter_gets_full_batches_behind_a_selective_one():
    model = Multiples(7, price=50, batch_size=16)
    kept = list(Reorder([movable(model), movable(Multiples(2))])(numbers(2000)))
    assert kept == in_turn([Multiples(7), Multiples(2)], numbers(2000))
    assert Counter(model.batches).most_common(1)[0][0] == max(model.batches) == 16
    assert model.stats["batches"].total == len(model.batches)


def test_a_failure_that_matters_raises_or_leaves_a_record(tmp_path):
    def steps():
        fragile = filters.LambdaFilter(lambda doc: 1 / (int(doc.id) - 3), writer(tmp_path))
        return [movable(Multiples(2)), movable(fragile)]

    with pytest.raises(ZeroDivisionError):
        list(Reorder(steps())(numbers(6)))
    assert [doc.id for doc in Reorder(steps(), on_error="unknown")(numbers(6))] == ["1", "5"]
    [record] = read(tmp_path)
    assert (record["id"], record["metadata"]) == ("3", {"filter_reason": "askless_unknown"})


def test_tasks_share_an_error_budget_and_exact_filters_are_always_asked(tmp_path):
    def step():
        steps = [movable(Multiples(2)), movable(Multiples(1001, price=50))]
        steps.append(movable(Multiples(1003, price=5), exact=True))
        return Reorder(steps, folder=str(tmp_path), max_error=0.05, seed=0)

    exact = {doc.id for doc in in_turn(map(Multiples, (2, 1001, 1003)), numbers(4000))}
    for rank in range(2):
        kept = {doc.id for doc in step()(numbers(4000), rank, 2)}
        assert len(kept ^ exact) <= 200
        assert not kept & {"1003", "3009"}
    [report] = step().reports()
    assert report.items == report.budget.answers == 8000
    assert report.budget.shortcuts > 1000
    assert (report.budget.max_error, report.budget.confidence) == (0.05, 0.95)


def test_tasks_share_a_spending_cap():
    priced = [Multiples(2), Multiples(3)]
    step = Reorder(map(movable, priced), max_spend=100, on_cap="unknown")
    list(step(numbers(200), rank=0, world_size=2))
    assert step.reports()[0].spent == 50
    assert sum(each.stats["dropped_askless_unknown"].total for each in priced) > 150
    with pytest.raises(askless.SpendingCapError):  # So datatrove does not mark the task as done.
        list(Reorder(map(movable, priced), max_spend=100)(numbers(200)))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.slow
def test_an_executor_with_several_tasks(tmp_path, workers):
    # Otherwise each of the executors' processes imports these for itself.
    multiprocess.set_forkserver_preload(["datatrove.executor", "askless.integrations.datatrove"])
    for rank in range(3):
        shard = (page for page in pages() if int(page.id) % 3 == rank)
        list(writer(tmp_path / "pages")(shard, rank))

    def run(name, steps):
        pipeline = [JsonlReader(str(tmp_path / "pages")), *steps, writer(tmp_path / name)]
        logs = str(tmp_path / "logs" / name)
        LocalPipelineExecutor(pipeline, tasks=3, workers=workers, logging_dir=logs).run()
        return read(tmp_path / name)

    def steps():
        return [
            filters.C4ParagraphFilter(),
            movable(filters.LambdaFilter(lambda doc: len(doc.text) % 3)),
            filters.SamplerFilter(seed=0),
        ]

    step = Reorder(steps(), folder=str(tmp_path / "learned"))
    kept = run("after", [step])
    assert kept == run("before", steps())
    [report] = step.reports()
    stats = json.loads((tmp_path / "logs/after/stats.json").read_text())[1]["stats"]
    assert report.items == 200
    assert report.answers["true"] == stats["SamplerFilter/total"]
    assert report.checks["LambdaFilter"].asked == stats["LambdaFilter/total"]
    assert stats["SamplerFilter/forwarded"] == len(kept) > 0


class OwnRun(Multiples):
    def run(self, data, rank=0, world_size=1):
        yield from data


PAIR = [filters.RegexFilter("a"), filters.RegexFilter("b")]


@pytest.mark.parametrize(
    ("mistake", "fix"),
    [
        (lambda: Reorder(PAIR[0]), "list of filters"),
        (lambda: Reorder([len]), "LambdaFilter"),
        (lambda: Reorder([filters.RegexFilter]), "instance"),
        (lambda: Reorder(PAIR, max_error=2), "between 0 and 1"),
        (lambda: Reorder([*PAIR, filters.SamplerFilter()], min_recall=0.9), "Use max_error"),
        (lambda: Reorder(PAIR).reports(), "folder="),
        (lambda: movable(OwnRun(2)), "Leave movable out"),
    ],
)
def test_a_mistake_names_its_fix(mistake, fix):
    with pytest.raises(askless.InputError, match=fix):
        mistake()


def test_a_missing_extra_gives_its_install_command():
    code = "import sys; sys.modules['datatrove'] = None; import askless.integrations.datatrove"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[datatrove]"' in result.stderr


def test_a_stand_in_learns_from_the_documents_text(tmp_path):
    documents = [Document("odd" if n % 2 else "even", str(n)) for n in range(1, 801)]
    steps = [movable(Multiples(2)), movable(Multiples(1000, price=0.001))]
    step = Reorder(steps, folder=str(tmp_path), features="text", max_error=0.1, seed=0)
    assert [each.text for each in step.run(documents)] == ["odd"] * 400
    assert step.reports()[0].budget.shortcuts_by_kind["stand-in"] > 400


def test_moving_fasttext_earlier_blanks_no_excluded_document(tmp_path):
    class Model:
        def predict(self, text, k):
            askless.charge(1)
            return ["__label__good"], [len(text) % 2]

    fasttext = object.__new__(filters.FastTextClassifierFilter)  # without its dependencies
    BaseFilter.__init__(fasttext, JsonlWriter(str(tmp_path), compression=None))
    vars(fasttext).update(
        _model=Model(),
        keep_labels=[("good", 0.5)],
        filter_mode="DOCUMENT",
        save_labels_in_metadata=False,
        newline_replacement="",
    )
    texts = {page.id: page.text for page in pages()}
    list(Reorder([movable(Multiples(2, price=100)), fasttext]).run(pages()))
    excluded = [*map(json.loads, (tmp_path / "00000.jsonl").read_text().splitlines())]
    assert any(int(page["id"]) % 2 == 0 for page in excluded)
    assert all(page.get("text") == texts[page["id"]] for page in excluded)
