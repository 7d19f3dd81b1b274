"""Expressions as plain tuples, cheap enough for a search to edit by the thousand."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias


class Gate(NamedTuple):
    """`or` where `is_or`, and otherwise `and`, over parts that are asked in order."""

    is_or: bool
    parts: tuple["Draft", ...]


Draft: TypeAlias = Gate | int | None
"""A number is a candidate, `~number` is its negation, and None is a hole to be filled."""

Site: TypeAlias = Callable[[Draft], Draft]
"""A place in a draft. It gives the whole draft, with its argument in that place."""

HOLE = None
TRUE, FALSE = Gate(False, ()), Gate(True, ())


def join(is_or: bool, parts: Iterable[Draft]) -> Draft:
    """A gate, flattened and without constants or repeated parts.

    >>> join(True, [1, FALSE, Gate(True, (2, 1))])
    Gate(is_or=True, parts=(1, 2))
    """
    flat: list[Draft] = []
    for part in parts:
        if not isinstance(part, Gate):
            flat.append(part)
        elif part.is_or == is_or:
            flat.extend(part.parts)
        elif part.parts:
            flat.append(part)
        else:
            return part
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Gate(is_or, distinct)


def sites(draft: Draft, site: Site = lambda whole: whole) -> Iterator[tuple[Draft, Site]]:
    """The draft and everything inside it, each with its place."""
    yield draft, site
    if isinstance(draft, Gate):
        for at, part in enumerate(draft.parts):
            yield from sites(part, within(draft, at, at + 1, site))


def within(gate: Gate, start: int, stop: int, site: Site) -> Site:
    """The place of a run of parts, in a gate that is itself at `site`."""
    return lambda new: site(join(gate.is_or, (*gate.parts[:start], new, *gate.parts[stop:])))


def size(draft: Draft) -> int:
    """How many times it mentions a check."""
    return sum(map(size, draft.parts)) if isinstance(draft, Gate) else 1


def length(draft: Draft, depth: int = 0) -> float:
    """Its size to a reader, for whom brackets inside brackets count too."""
    if not isinstance(draft, Gate):
        return 1
    return max(depth - 1, 0) / 2 + sum(length(part, depth + 1) for part in draft.parts)


def is_flat(draft: Draft, is_or: bool) -> bool:
    """Whether it is an `or` of terms, or with `is_or` false, an `and` of clauses."""
    parts = draft.parts if isinstance(draft, Gate) and draft.is_or == is_or else (draft,)
    gates = (part for part in parts if isinstance(part, Gate))
    return not any(isinstance(each, Gate) for gate in gates for each in gate.parts)
