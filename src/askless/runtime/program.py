"""An expression's formula, joined to the functions that it calls."""

from collections.abc import Sequence

from askless.errors import InputError
from askless.logic.expression import Expression
from askless.logic.formula import Formula
from askless.logic.outcomes import members
from askless.runtime.alerts import Alerts
from askless.runtime.checks import Check, Unit
from askless.runtime.features import Feature, FeatureReader


class Program:
    """Numbers the units: the formula's checks first, the resources that they need, and then
    those that only the features need.
    """

    def __init__(self, expression: Expression, features: Sequence[Feature] = ()) -> None:
        self.formula = Formula(expression)
        self.checks: list[Check] = []
        for atom in self.formula.checks:
            if not isinstance(atom, Check):
                raise InputError(f'"{atom.name}" has no function. Make it with askless.check.')
            self.checks.append(atom)
        self.units: list[Unit] = [*self.checks]
        self.index = dict(self.formula.index)
        self.arguments: list[tuple[int, ...]] = []
        """For each unit, the resources that it is called with."""
        self._number_resources()
        self.rule_units = len(self.units)
        """How many units the expression itself needs."""
        self.features = tuple(features)
        self.reader = FeatureReader(features) if features else None
        self.reader_unit = -1 if self.reader is None else self._number(self.reader)
        self._number_resources()
        self.largest_batch = max((unit.batch or 0 for unit in self.units), default=0)
        live = [check.batch or 0 for check in self.checks if not check.service.queue]
        self.largest_check_batch = max(live, default=0)
        self.is_queued = any(unit.service.queue for unit in self.units)
        """Whether a round of calls may take a day, so that there should be few."""
        self.gives_reasons = any(unit.service.gives_reasons for unit in self.units)
        signs = {unit.service.currency for unit in self.units if unit.is_paid}
        self.currency = signs.pop() if len(signs) == 1 else ""
        self.priced_by_item = [at for at, unit in enumerate(self.units) if unit.price_of]
        self.gives_labels = any(check.gives_labels for check in self.checks)
        self.alerts = Alerts()
        self.async_unit = next((unit for unit in self.units if unit.is_async), None)
        self.names = [unit.name for unit in self.units]

        self.needs = [0] * len(self.units)
        """For each unit, a mask of the resources that it needs, directly or through others."""
        for unit in sorted(range(len(self.units)), key=lambda unit: self.units[unit].chain):
            for resource in self.arguments[unit]:
                self.needs[unit] |= 1 << resource | self.needs[resource]

    def status(self) -> str:
        """What its services are waiting for."""
        return ", ".join(filter(None, (unit.service.status for unit in self.units)))

    def is_check(self, unit: int) -> bool:
        return unit < len(self.checks)

    def calls_for(self, check: int) -> list[int]:
        """A check's resources, each after those that it needs, and then the check."""
        units = members(self.needs[check] | 1 << check)
        return sorted(units, key=lambda unit: self.units[unit].chain)

    def describe(self, unit: int) -> str:
        return f'{"check" if self.is_check(unit) else "resource"} "{self.names[unit]}"'

    def _number_resources(self) -> None:
        while len(self.arguments) < len(self.units):
            self.arguments.append(tuple(map(self._number, self.units[len(self.arguments)].needs)))

    def _number(self, resource: Unit) -> int:
        number = self.index.setdefault(resource.name, len(self.units))
        if number == len(self.units):
            self.units.append(resource)
        elif self.units[number] is not resource:
            raise InputError(
                f'Two checks or resources are named "{resource.name}". Give one another name=.'
            )
        return number
