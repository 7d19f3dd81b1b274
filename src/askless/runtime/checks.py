"""Checks and resources: users' functions, with what askless must know to call them."""

import functools
import sys
from collections.abc import Callable, Iterable
from inspect import iscoroutinefunction
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    ParamSpec,
    Protocol,
    SupportsIndex,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

from askless.errors import InputError, caller_level
from askless.logic.expression import MAX_DEPTH, Atom, Expression
from askless.logic.generics import Item, Signature
from askless.logic.outcomes import Unknown
from askless.options import amount, whole
from askless.runtime.limit import Limit
from askless.runtime.services import Service
from askless.store.migrations.pickles import upgrade_unit

Function = Callable[..., Any]
First = TypeVar("First", contravariant=True)
P = ParamSpec("P")
R = TypeVar("R", covariant=True)


class _Takes(Protocol[First, P, R]):
    """A function seen twice: by its first argument, and whole.

    `Concatenate` would do, but that it forbids passing the first argument by name.
    """

    @overload
    def __call__(self, first: First, /, *args: Any, **kwargs: Any) -> Any: ...
    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class ResourceOptions(TypedDict, total=False):
    name: str | None
    cost: float | Callable[[Any], float] | None
    needs: "Iterable[Resource]"
    isolate: bool
    limit: Limit | None
    version: str | int | None
    key: Callable[[Any], object] | None
    cache: bool | None
    harmless_edit: str | Iterable[str]


class CheckOptions(ResourceOptions, total=False):
    when: Expression | None
    otherwise: bool | Unknown | None
    always: bool
    exact: bool


class Unit(Generic[Signature]):
    """Work that is done at most once for an item: a check or a resource."""

    gives_labels = False

    def __init__(
        self,
        function: Function,
        *,
        name: str | None = None,
        cost: float | Callable[[Any], float] | None = None,
        needs: "Iterable[Resource]" = (),
        batch: int | None = None,
        isolate: bool = True,
        limit: Limit | None = None,
        version: str | int | None = None,
        key: Callable[[Any], object] | None = None,
        cache: bool | None = None,
        harmless_edit: str | Iterable[str] = (),
    ) -> None:
        if not callable(function):
            raise TypeError(f"Expected a function, not {function!r}. Options go by keyword.")
        functools.update_wrapper(self, function, updated=())  # type: ignore[arg-type]
        self.function = function
        self.name: str = _name_of(function) if name is None else name
        if not isinstance(self.name, str) or not _is_tidy(self.name):
            raise InputError(
                f"A name must be text, not blank and with no spaces around it, but got {name!r}."
            )
        self.price_of: Callable[[Any], float] | None = None
        if callable(cost):  # It is then charged for each item, and its mean is learned.
            self.price_of, cost = cost, 0.0
        self.cost = None if cost is None else amount(cost, f'The cost of "{self.name}"')
        self.needs = _resources(self.name, needs)
        self.chain: int = 1 + max((resource.chain for resource in self.needs), default=0)
        if self.chain > MAX_DEPTH:
            raise InputError(f'"{self.name}" needs a chain of over {MAX_DEPTH} resources.')
        self.batch = None if batch is None else whole(batch, f'The batch of "{self.name}"')
        self.isolate = isolate
        if not isinstance(limit, Limit | None):
            raise TypeError(f'The limit of "{self.name}" must be an askless.Limit, not {limit!r}.')
        self.limit = limit
        self.is_async = any(map(iscoroutinefunction, (function, type(function).__call__)))
        self.version = None if version is None else str(version)
        if not (key is None or callable(key)):
            raise TypeError(
                f'The key of "{self.name}" must be a function of the item, not {key!r}.'
            )
        if not isinstance(cache, bool | None):
            raise TypeError(
                f'The cache option of "{self.name}" is True or False, not {cache!r}. '
                "Name the file on the rule: Rule(..., cache=PATH)."
            )
        self.key, self.cache = key, cache
        is_one = isinstance(harmless_edit, str) or not isinstance(harmless_edit, Iterable)
        self.harmless_edit = frozenset(map(str, [harmless_edit] if is_one else harmless_edit))
        maker = sys._getframe(caller_level() - 1).f_globals.get("__name__", "")
        self.package = maker.partition(".")[0]
        """The package that made it, whose code is the user's own even if it is installed."""

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(upgrade_unit(attributes))

    @functools.cached_property
    def service(self) -> Service:
        return self.function if isinstance(self.function, Service) else Service()

    @property
    def lasting_version(self) -> str | None:
        return self.service.lasting_version or self.version

    @functools.cached_property
    def is_paid(self) -> bool:
        return bool(self.cost or self.price_of)

    @functools.cached_property
    def is_costly(self) -> bool:
        """Whether it has a price or a `Limit`, as a call to a service has."""
        return self.is_paid or self.limit is not None

    @functools.cached_property
    def is_cached(self) -> bool:
        return self.is_paid if self.cache is None else self.cache

    @functools.cached_property
    def is_bare(self) -> bool:
        """Whether it has no price, cache, limit or batch."""
        return not (self.is_costly or self.is_cached or self.batch)

    if TYPE_CHECKING:

        @property
        def __call__(self) -> Signature: ...

    else:

        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return self.function(*args, **kwargs)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # As a decorator this takes its function's place in the module, so it pickles as one would.
        name = getattr(self, "__qualname__", "")
        if (
            self.__module__ != "__main__"
            and getattr(sys.modules.get(self.__module__), name, 0) is self
        ):
            return name
        return super().__reduce_ex__(protocol)


class Resource(Unit[Signature]):
    """Work that checks share. Make one with `askless.resource`."""

    def __repr__(self) -> str:
        return f"<Resource {self.name}>"


class Check(Unit[Signature], Atom[Item], Generic[Item, Signature]):
    """A question about an item. Make one with `askless.check`."""

    def __init__(
        self,
        function: Function,
        *,
        when: Expression | None = None,
        otherwise: bool | Unknown | None = None,
        always: bool = False,
        exact: bool = False,
        batch: int | None = None,
        **options: Unpack[ResourceOptions],
    ) -> None:
        Unit.__init__(self, function, batch=batch, **options)
        Atom.__init__(self, self.name, when, otherwise, always, exact)


@overload
def check(
    fn: _Takes[Item, P, R], *, batch: None = None, **options: Unpack[CheckOptions]
) -> Check[Item, Callable[P, R]]: ...
@overload
def check(
    fn: _Takes[list[Item], P, R], *, batch: int | None, **options: Unpack[CheckOptions]
) -> Check[Item, Callable[P, R]]: ...
@overload
def check(
    fn: None = None, **options: Unpack[CheckOptions]
) -> Callable[[_Takes[Item, P, R]], Check[Item, Callable[P, R]]]: ...
@overload
def check(
    fn: None = None, *, batch: int | None, **options: Unpack[CheckOptions]
) -> Callable[[_Takes[list[Item], P, R]], Check[Item, Callable[P, R]]]: ...
def check(
    fn: Function | None = None, *, batch: int | None = None, **options: Unpack[CheckOptions]
) -> Check | Callable[[Function], Check]:
    """Make a check from a function of an item. Works as a call and as a decorator.

    Args:
        name: How rules, reports and saved state know it. The function's name by default.
        cost: The price for one item, or a function of the item that gives it. With none,
            its time is measured.
        needs: Resources, which arrive as arguments after the item.
        when: A guard. The check is never called unless this expression is true.
        otherwise: The outcome where the guard is false. Required under `~`.
        batch: The function takes a list of up to this many items, and returns as many outcomes.
        isolate: Whether to retry parts of a failed batch, to find the bad item.
        limit: A `Limit` on concurrency, rate and time, which several checks may share.
        always: Ask it on every item, because its value is wanted.
        exact: Never assume its outcome under an error budget.
        version: A new value discards what was learned about it, and its cached results.
        key: A function that gives the part of the item that its result depends on, for the cache.
        cache: Whether a rule's cache keeps its results. By default, if it has a price.
        harmless_edit: Keeps its paid results after an edit. The edit's error gives the value.

    Returns:
        A `Check`, which can still be called like the function.

    >>> @check(cost=0.002)
    ... def rude(text):
    ...     return "idiot" in text
    >>> rude("hello"), ~rude
    (False, <Not not rude>)
    """
    make: Callable[[Function], Check] = functools.partial(Check, batch=batch, **options)
    return make if fn is None else make(fn)


@overload
def resource(
    fn: Callable[P, R], *, batch: int | None = None, **options: Unpack[ResourceOptions]
) -> Resource[Callable[P, R]]: ...
@overload
def resource(
    fn: None = None, *, batch: int | None = None, **options: Unpack[ResourceOptions]
) -> Callable[[Callable[P, R]], Resource[Callable[P, R]]]: ...
def resource(
    fn: Function | None = None, *, batch: int | None = None, **options: Unpack[ResourceOptions]
) -> Resource | Callable[[Function], Resource]:
    """Make a resource: work done once for an item, and only if a check that is asked needs it.

    It takes the options of `check` that are not about outcomes, and returns a `Resource`.

    >>> from askless import Rule
    >>> words = resource(str.split, name="words")
    >>> long = check(lambda text, words: len(words) > 2, name="long", needs=[words])
    >>> Rule(long).decide("one two three").values
    {'words': ['one', 'two', 'three'], 'long': True}
    """
    make: Callable[[Function], Resource] = functools.partial(Resource, batch=batch, **options)
    return make if fn is None else make(fn)


def _is_tidy(name: str) -> bool:
    """Whether a name comes back unchanged from a table or a JSON file."""
    return bool(name) and name == name.strip().encode(errors="replace").decode()


def _name_of(function: Function) -> str:
    if isinstance(function, functools.partial):
        return _name_of(function.func)
    return str(getattr(function, "__name__", type(function).__name__))


def _resources(name: str, needs: object) -> tuple[Resource, ...]:
    listed = (*needs,) if isinstance(needs, Iterable) and not isinstance(needs, str) else (needs,)
    for each in listed:
        if not isinstance(each, Resource):
            raise TypeError(
                f'"{name}" needs {each!r}, which is not a resource. '
                "Make one with askless.resource; to depend on a check, use when=."
            )
    return listed
