"""Writes the first steps of a plan as Python source.

The code calls users' functions and counts the items at each exit, and nothing else. It names
functions by number, so no text of a user's enters it. Whatever is out of the ordinary (an
exception, an unknown, an awaitable, a step that was not written) falls through to `resume`.
"""

import enum
from collections import deque
from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from askless.logic.outcomes import ANSWERS, FALSE, TRUE
from askless.runtime.program import Program
from askless.runtime.steps import Step

_MAX_STEPS = 160
_MAX_DEPTH = 60  # Python allows 100 levels of indentation

# Truth-testing UNKNOWN raises, as `vet` does for what is no outcome. So one handler catches those
# and failures alike, at no cost to the other items.
_ITEM = """\
try:
{steps}
except Exception as raised:
    error = raised
else:
    error = None
ended = resume(locals())
v = None
"""

_ASK = "if (v := {}) and (v is True or type(v) in vetted or vet(v, at)):"
_ASK_COSTLY = "if (v := {}) is True or (v is not False and vet(v, at)):"

_CALL = """\
def run(item):
    nonlocal left, {counters}
    if left <= 0:
        return renew(item)
    left -= 1
{item}    {deliver}
"""

_STREAM = """\
def run(items):
    nonlocal {counters}
    for item in items:
{item}        {deliver}
"""

_BUILD = """\
def build(renew, resume, vet, vetted, exits, {functions}):
    left = 0
    {zeros} = 0.0
    def allow(items):
        nonlocal left
        left = items
{run}    return run, allow, lambda: ({counters},)
"""


class Mode(enum.Enum):
    CALL = enum.auto()
    MAP = enum.auto()
    FILTER = enum.auto()
    END = enum.auto()
    """Like CALL, but gives the exit where the item ended, or its evaluation if it needed one."""


_AFTER_RESUMING = {
    Mode.CALL: "return ended.answer is True",
    Mode.MAP: "yield ended.answer",
    Mode.FILTER: "if ended.answer: yield item",
    Mode.END: "return ended",
}


class Exit(NamedTuple):
    """A point in the code: its step, the units called before it, and the one that it calls."""

    step: Step
    called: tuple[int, ...]
    unit: int | None = None


class GeneratedCode:
    """`text` defines `build`, which takes a function for each of `units`."""

    def __init__(self, program: Program, root: Step, quick: int, mode: Mode) -> None:
        self._program = program
        self._mode = mode
        self._written = set(_nearest(program, root, quick))
        self.units: dict[int, str] = {}
        self.places: list[Exit] = []
        """Indexed by the variable `at`."""
        self.exits: list[Exit] = []
        """Indexed as the counters are."""

        item = _ITEM.format(steps=indent("\n".join(self._lines(root, ())), "    "))
        counters = [f"n{exit}" for exit in range(max(len(self.exits), 1))]
        names = {"counters": ", ".join(counters), "zeros": " = ".join(counters)}
        deliver = _AFTER_RESUMING[mode]
        if mode in (Mode.CALL, Mode.END):
            run = _CALL.format(item=indent(item, "    "), deliver=deliver, **names)
        else:
            run = _STREAM.format(item=indent(item, " " * 8), deliver=deliver, **names)
        functions = ", ".join(self.units.values())
        self.text = _BUILD.format(functions=functions, run=indent(run, "    "), **names)

    def _lines(self, step: Step, called: tuple[int, ...]) -> Iterator[str]:
        if step.check is None and step.value is not None:
            yield f"n{len(self.exits)} += 1.0"  # CPython recycles floats, but not large ints
            self.exits.append(Exit(step, called))
            yield self._deliver(ANSWERS[step.value])
        elif step.check is None or step not in self._written:
            yield self._mark(Exit(step, called))
        else:
            for unit in self._program.calls_for(step.check):
                if unit not in called:
                    yield self._mark(Exit(step, called, unit))
                    call = self._call(unit)
                    ask = _ASK_COSTLY if self._program.units[unit].is_costly else _ASK
                    yield ask.format(call) if unit == step.check else f"r{unit} = {call}"
                    called += (unit,)
            yield from (f"    {line}" for line in self._lines(step.after(TRUE), called))
            yield "else:"
            yield from (f"    {line}" for line in self._lines(step.after(FALSE), called))

    def _mark(self, place: Exit) -> str:
        self.places.append(place)
        return f"at = {len(self.places) - 1}"

    def _call(self, unit: int) -> str:
        function = self.units.setdefault(unit, f"f{len(self.units)}")
        resources = "".join(f", r{resource}" for resource in self._program.arguments[unit])
        return f"{function}(item{resources})"

    def _deliver(self, answer: bool | None) -> str:
        if self._mode is Mode.END:
            return f"return exits[{len(self.exits) - 1}]"
        if self._mode is Mode.CALL:
            return f"return {answer is True}"
        if self._mode is Mode.MAP:
            return f"yield {answer}; continue"
        return "yield item; continue" if answer else "continue"


def is_quick(program: Program, step: Step, quick: int) -> bool:
    """Whether a step has a check that, with its resources, is among a mask of quick units."""
    return step.check is not None and not (program.needs[step.check] | 1 << step.check) & ~quick


def _nearest(program: Program, root: Step, quick: int) -> Iterator[Step]:
    """The quick steps nearest to the root."""
    queue = deque([(root, 0)])
    found = 0
    while queue and found < _MAX_STEPS:
        step, depth = queue.popleft()
        if depth < _MAX_DEPTH and is_quick(program, step, quick):
            yield step
            found += 1
            queue += [(step.after(outcome), depth + 1) for outcome in (TRUE, FALSE)]
