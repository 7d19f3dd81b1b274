"""`Model`: a stand-in that has been frozen, and needs neither the judge nor the rule's code."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from types import NoneType
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from askless.api.running import is_frame, table_of
from askless.errors import InputError, suggest, warn
from askless.files.saved import read_saved, write_saved
from askless.files.sheets.numerals import is_typed_number, parse_numeral
from askless.logic.outcomes import FALSE, TRUE, Outcomes
from askless.logic.status import Status
from askless.reports.views import Block, Grid, View
from askless.reports.wording import counted, label_cell, label_text
from askless.runtime.checks import Resource
from askless.runtime.engine import Engine
from askless.runtime.features import Feature, listed_features
from askless.runtime.fields import field_names, field_of, is_blank, whole_item
from askless.stand_ins.calibration import Calibration
from askless.stand_ins.classifier import Classifier
from askless.stand_ins.encoding import Encoder
from askless.stand_ins.features import extract, extract_all
from askless.stand_ins.model import Linear
from askless.stand_ins.saved import SavedClassifier, SavedScales
from askless.tables.goals.exporting import Exported

Function = Callable[[Any], Any] | Resource

_CHUNK = 512
_MOST_LABELS_SHOWN = 20
_BUILT_IN: dict[str, Function] = {"str": str, "item": whole_item}


class SavedModel(Struct, tag="askless-model", tag_field="format"):
    version: int
    question: str
    fields: list[str]
    computed: dict[str, str | None]
    """The features that are functions, each with its name if it is built in."""
    scales: SavedScales
    classifier: SavedClassifier
    words: list[list[str]]
    agreed: Annotated[int, Meta(ge=0)]
    tested: Annotated[int, Meta(ge=0)]
    numbers: list[str] = []
    """The fields in which it met nothing else."""


class Model(View):
    """Predicts a rule's or a labeller's answers from features alone. No guarantee covers it.

    Attributes:
        labels: The answers that it can give.
        words: For each of them, the words that point to it most.
        agreement: With the exact answers, on a random sample that it never learned from.
        tested: The size of that sample. Without one, `agreement` is `None`.
    """

    def __init__(self, saved: SavedModel, functions: Mapping[str, Function]) -> None:
        self._saved, self._encoder = saved, Encoder()
        self._encoder.absorb(saved.scales)
        self._classifier = Classifier.load(saved.classifier)
        built_in = {
            name: _BUILT_IN[kind] for name, kind in saved.computed.items() if kind in _BUILT_IN
        }
        self._functions = built_in | dict(functions)
        self.labels: list[Any] = self._classifier.labels
        self.words: dict[Any, list[str]] = dict(zip(self.labels, saved.words, strict=False))
        self.agreement = saved.agreed / saved.tested if saved.tested else None
        self.tested = saved.tested

    def predict(self, items: Any) -> Any:
        """Each item's answer: a list for an iterable or a file's path, a column for a frame."""
        return _shaped(items, "label", [label for label, _ in self.pairs(items)])

    def chances(self, items: Any) -> Any:
        """The estimated chance that each of those answers is right."""
        return _shaped(items, "chance", [chance for _, chance in self.pairs(items)])

    def pairs(self, items: Any) -> Iterator[tuple[Any, float]]:
        """Each item's answer with its chance, lazily."""
        rows, is_first = iter(_read(items)), True
        while chunk := list(islice(rows, _CHUNK)):
            features, is_first = extract_all(self._columns(chunk, is_first)), False
            choices = self._classifier.choose(self._encoder.encode_all(features))
            labels = map(self.labels.__getitem__, choices.best.tolist())
            yield from zip(labels, self._classifier.chances(choices).tolist(), strict=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, for `load_model`."""
        write_saved(Path(path), self._saved)

    def blocks(self) -> Iterator[Block]:
        saved = self._saved
        learned = counted(round(saved.classifier.learned), "answer")
        features = ", ".join(
            [*saved.fields, *(kind or name for name, kind in saved.computed.items())]
        )
        yield f"A model of {saved.question}, learned from {learned}. It reads: {features}."
        if self.agreement is None:
            yield "Its agreement has not been measured, for want of a table's random sample."
        else:
            sample = counted(self.tested, "random item")
            yield f"It agreed on {self.agreement:.1%} of {sample} that it never learned from."
        yield "No guarantee covers its answers on new data."
        if rows := [
            f"{label_text(a)}: {', '.join(words)}" for a, words in self.words.items() if words
        ]:
            yield Grid(["The most telling words"], [[row] for row in rows[:_MOST_LABELS_SHOWN]])

    def to_dict(self) -> dict[str, Any]:
        words = {label_text(label): each for label, each in self.words.items()}
        return {
            "labels": [*map(label_cell, self.labels)],
            "words": words,
            "agreement": self.agreement,
            "tested": self.tested,
        }

    def _columns(self, items: list[Any], is_first: bool) -> dict[str, Sequence[object]]:
        names = [*self._saved.fields, *self._saved.computed]
        if len(names) == 1 and not self._functions and {*map(type, items)} <= {str, NoneType}:
            return {names[0]: self._as_learned(names[0], items)}
        columns: dict[str, Sequence[object]] = {}
        for name in names:
            if function := self._functions.get(name):
                columns[name] = _computed(function, items)
                continue
            columns[name] = [field_of(item, name) for item in items]
            if is_first and all(map(is_blank, columns[name])):
                self._require(name, items)
            columns[name] = self._as_learned(name, columns[name])
        return columns

    def _as_learned(self, name: str, values: Sequence[object]) -> Sequence[object]:
        """In a field of numbers, text such as `1.234,5 €` is one too."""
        if name not in self._saved.numbers:
            return values
        try:
            return [parse_numeral(e).value if is_typed_number(e) else e for e in values]
        except InputError as error:
            raise InputError(f'The model reads "{name}" as a number, but {error}') from None

    def _require(self, name: str, items: list[Any]) -> None:
        """A field may be missing from some items, but a model that reads nothing would mislead."""
        present = {str(key) for item in items for key in field_names(item)}
        if name in self._saved.computed:
            raise InputError(
                f'The model reads "{name}", which a function gave. '
                "Give that to load_model as features=, or its values as a field of that name."
            )
        if name not in present and (len(items) > 1 or not present & {*self._saved.fields}):
            raise InputError(
                f'The model reads the field "{name}", which is missing. {suggest(name, present)}'
            )
        if len(items) > 1:
            warn(f'The model reads "{name}", which is blank in the first {len(items):,} items.')


def load_model(
    path: str | os.PathLike[str], features: Feature | Iterable[Feature] | None = None
) -> Model:
    """Read a file that `Model.save` wrote. No code in it is run.

    Args:
        path: The file.
        features: As they were given to the rule, where some were functions other than `str`.
    """
    saved = read_saved(Path(path), SavedModel)
    functions = [each for each in listed_features(features) if not isinstance(each, str)]
    if functions and len(functions) != len(saved.computed):
        raise InputError(
            f"{path} reads {counted(len(saved.computed), 'function')}, not {len(functions)}."
        )
    try:
        return Model(saved, dict(zip(saved.computed, functions, strict=False)))
    except InputError:
        raise InputError(f"{path} is damaged. Restore it, or save the model again.") from None


def frozen(engine: Engine, exported: Exported | None, items: Sequence[Any] = ()) -> Model:
    """`items` are those that it learned from."""
    if (reader := engine.program.reader) is None:
        raise InputError(
            "There is no stand-in. Give features and an error budget, and run a table."
        )
    encoder, classifier, words, agreed, tested = exported or _as_it_stands(engine)
    kinds = {id(function): kind for kind, function in _BUILT_IN.items()}
    saved = SavedModel(
        version=1,
        question=str(engine.program.formula.expression),
        fields=reader.fields,
        computed={each.name: kinds.get(id(each.function)) for each in reader.needs},
        scales=encoder.save(),
        classifier=classifier.save(),
        words=words,
        agreed=agreed,
        tested=tested,
        numbers=[name for name in reader.fields if _are_numbers(name, items)],
    )
    return Model(saved, {each.name: each for each in reader.needs})


def _are_numbers(name: str, items: Sequence[Any]) -> bool:
    values = (each for item in items if not is_blank(each := field_of(item, name)))
    return bool(items) and all(extract({name: each}).numbers for each in values)


def _as_it_stands(engine: Engine) -> Exported:
    """From a stream or a saved state, which have a model for each check and none for the rule."""
    formula, saved, encoder = engine.program.formula, engine.stand_in(), Encoder()
    if not (saved and saved.labels and len(formula.checks) == 1):
        raise InputError(
            "There is no table to make a model from. Run one first, with an error budget and "
            "whole=True. With a cache, one that was run before costs nothing."
        )
    encoder.absorb(saved.scales)
    if classifier := saved.classifiers.get(formula.names[0]):
        return Exported(encoder, Classifier.load(classifier), [])
    counts, weights, _, examples = Linear.load(saved.models[formula.names[0]])
    labels = [Status(formula, Outcomes().after(0, each)).value == TRUE for each in (TRUE, FALSE)]
    used = np.flatnonzero(weights)
    both = np.column_stack([weights[used], -weights[used]]) / np.float32(5)
    scores, right = abs(examples[:, 0]), (examples[:, 0] > 0) == examples[:, -1]
    calibration = Calibration(np.column_stack([scores, scores / 2, right]))
    return Exported(encoder, Classifier(labels, used, both, sum(counts), False, calibration), [])


def _read(items: Any) -> Iterable[Any]:
    if isinstance(items, Mapping):
        raise TypeError("A model takes many items. To predict for one, put it in a list.")
    if not isinstance(items, str | os.PathLike):
        return table_of(items)[0] if is_frame(items) else items
    from askless.files.records.readers import read_items

    if not os.path.exists(items):  # noqa: PTH110, since a Path would refuse a long text
        raise InputError(
            f"There is no file {str(items)[:60]!r}. To predict for one text, put it in a list."
        )
    return read_items(Path(items))


def _shaped(items: Any, name: str, values: list[Any]) -> Any:
    if not is_frame(items):
        return values
    from askless.runtime.executors.frames import column_like

    return column_like(items, name, values)


def _computed(function: Function, items: list[Any]) -> list[Any]:
    if not isinstance(function, Resource):
        return [*map(function, items)]
    if function.is_async:
        raise InputError(
            f'A model cannot await "{function.name}". '
            f"Save and load it, and give the values as a field."
        )
    needs = [_computed(each, items) for each in function.needs]
    if not (size := function.batch):
        return [*map(function.function, items, *needs)]
    batches = (
        [each[at : at + size] for each in (items, *needs)] for at in range(0, len(items), size)
    )
    return [value for batch in batches for value in function.function(*batch)]
