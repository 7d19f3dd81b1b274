"""Compares a rule's functions with those that gave some earlier results."""

from collections.abc import Mapping

from askless.errors import InputError
from askless.logic.outcomes import members
from askless.runtime.checks import Unit
from askless.runtime.edits.fingerprints import Dependencies, Fingerprint, digest, edited_parts
from askless.runtime.program import Program

Code = dict[str, Fingerprint]
"""The fingerprints of some units, each under its `unit_label`."""


def unit_label(unit: Unit) -> str:
    return unit.name if unit.version is None else f"{unit.name} {unit.version!r}"


class Edits:
    """A rule's functions as they are at this moment."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._dependencies: dict[int, Dependencies] = {}

    def code(self, unit: int) -> Code:
        """That of a unit and of its resources, on which its results depend too."""
        units = self._program.units
        return {unit_label(units[at]): self._read(at).fingerprint for at in self._sources(unit)}

    def edited_since(self, earlier: Mapping[str, Fingerprint], unit: int) -> dict[int, list[str]]:
        """The parts of a unit and of its resources that were edited, unless harmlessly."""
        edits = {}
        for at in self._sources(unit):
            function = self._program.units[at]
            parts = edited_parts(earlier.get(unit_label(function), {}), self._read(at).fingerprint)
            parts = [part for part in parts if part not in function.harmless_edit]
            if parts and self._mark(at) not in function.harmless_edit:
                edits[at] = parts
        return edits

    def rule_code(self) -> Code:
        """That of all the units on which the rule's answers depend."""
        units = range(self._program.rule_units)
        return {label: each for unit in units for label, each in self.code(unit).items()}

    def is_rule_edited(self, earlier: Code) -> bool:
        return any(self.edited_since(earlier, unit) for unit in range(self._program.rule_units))

    def is_outdated(self) -> bool:
        """A quick test of whether a global has been given another value since."""
        return any(each.is_rebound() for each in self._dependencies.values())

    def is_costly(self, unit: int) -> bool:
        return self._program.units[unit].is_costly or self._read(unit).charges

    def refusal(self, edits: dict[int, list[str]], place: str, also: str = "") -> InputError:
        """The error for an edit to a function whose paid results are in some file."""
        unit, parts = next(iter(edits.items()))
        changed = ", ".join(parts[:3])
        ignoring = f' If {parts[0]} never affects a result, give harmless_edit="{parts[0]}".'
        return InputError(
            f"The {self._program.describe(unit)} was edited ({changed}) but its version was not, "
            f"and {place} has results that were paid for before the edit. To buy new ones, give "
            f"it a new version={also}. To keep the old ones, give it "
            f'harmless_edit="{self._mark(unit)}".'
            + (ignoring if self._read(unit).constants.issuperset(parts) else "")
        )

    def _mark(self, unit: int) -> str:
        """Names the present code, so that vouching for one edit does not cover the next."""
        parts = self._read(unit).fingerprint
        counted = sorted(parts.keys() - self._program.units[unit].harmless_edit)
        whole = digest([(name, parts[name][0]) for name in counted])
        return f"{int(whole, 16) % 10**8:08}"

    def _sources(self, unit: int) -> list[int]:
        return [unit, *members(self._program.needs[unit])]

    def _read(self, unit: int) -> Dependencies:
        if unit not in self._dependencies:
            self._dependencies[unit] = Dependencies(self._program.units[unit])
        return self._dependencies[unit]
