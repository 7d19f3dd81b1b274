"""Expression trees as plain tuples, which are cheap for a search to edit."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias


class Junction(NamedTuple):
    """`or` where `is_or`, and otherwise `and`, over parts that are asked in order."""

    is_or: bool
    parts: tuple["RuleTree", ...]


RuleTree: TypeAlias = Junction | int | None
"""A number is a candidate, `~number` is its negation, and None is a hole to be filled."""

Replacer: TypeAlias = Callable[[RuleTree], RuleTree]
"""Stands for a position in a tree: it returns the whole tree with its argument put there."""

HOLE = None
TRUE, FALSE = Junction(False, ()), Junction(True, ())


def join(is_or: bool, parts: Iterable[RuleTree]) -> RuleTree:
    """An `and` or `or`, flattened and without constants or repeated parts.

    >>> join(True, [1, FALSE, Junction(True, (2, 1))])
    Junction(is_or=True, parts=(1, 2))
    """
    flat: list[RuleTree] = []
    for part in parts:
        if not isinstance(part, Junction):
            flat.append(part)
        elif part.is_or == is_or:
            flat.extend(part.parts)
        elif part.parts:
            flat.append(part)
        else:
            return part
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Junction(is_or, distinct)


def subtrees(
    tree: RuleTree, replace: Replacer = lambda whole: whole
) -> Iterator[tuple[RuleTree, Replacer]]:
    """Every subtree, the whole included, with a function that replaces it."""
    yield tree, replace
    if isinstance(tree, Junction):
        for at, part in enumerate(tree.parts):
            yield from subtrees(part, slice_replacer(tree, at, at + 1, replace))


def slice_replacer(node: Junction, start: int, stop: int, replace: Replacer) -> Replacer:
    """A function that replaces a slice of a junction's parts. `replace` replaces the junction."""
    return lambda new: replace(join(node.is_or, (*node.parts[:start], new, *node.parts[stop:])))


def size(tree: RuleTree) -> int:
    """How many times it mentions a check."""
    return sum(map(size, tree.parts)) if isinstance(tree, Junction) else 1


def complexity(tree: RuleTree, depth: int = 0) -> float:
    """Its size, plus a penalty for nested brackets, which make it harder to read."""
    if not isinstance(tree, Junction):
        return 1
    return max(depth - 1, 0) / 2 + sum(complexity(part, depth + 1) for part in tree.parts)


def is_flat(tree: RuleTree, is_or: bool) -> bool:
    """Whether it is an `or` of terms, or with `is_or` false, an `and` of clauses."""
    parts = tree.parts if isinstance(tree, Junction) and tree.is_or == is_or else (tree,)
    junctions = (part for part in parts if isinstance(part, Junction))
    return not any(isinstance(each, Junction) for node in junctions for each in node.parts)
