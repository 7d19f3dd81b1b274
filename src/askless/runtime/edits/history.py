"""Compares a rule's functions with those that gave some earlier results."""

from collections.abc import Mapping

from askless.errors import InputError
from askless.logic.outcomes import members
from askless.runtime.checks import Unit
from askless.runtime.edits.fingerprints import Fingerprint, Reading, digest, edited_parts
from askless.runtime.program import Program

Code = dict[str, Fingerprint]
"""The fingerprints of some units, each under its `unit_label`."""


def unit_label(unit: Unit) -> str:
    return unit.name if unit.version is None else f"{unit.name} {unit.version!r}"


class Edits:
    """A rule's functions as they are at this moment."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._readings: dict[int, Reading] = {}

    def code(self, unit: int) -> Code:
        """That of a unit and of its resources, on which its results depend too."""
        units = self._program.units
        return {unit_label(units[at]): self._read(at).fingerprint for at in self._sources(unit)}

    def since(self, earlier: Mapping[str, Fingerprint], unit: int) -> dict[int, list[str]]:
        """The parts of a unit and of its resources that were edited, unless harmlessly."""
        edits = {}
        for at in self._sources(unit):
            function = self._program.units[at]
            parts = edited_parts(earlier.get(unit_label(function), {}), self._read(at).fingerprint)
            if parts and not self.is_harmless(at):
                edits[at] = parts
        return edits

    def is_harmless(self, unit: int) -> bool:
        """Whether the user has vouched for the function as it now is."""
        return self._program.units[unit].harmless_edit == self._mark(unit)

    def is_costly(self, unit: int) -> bool:
        return self._program.units[unit].is_costly or self._read(unit).charges

    def refusal(self, edits: dict[int, list[str]], place: object, also: str = "") -> InputError:
        """The error for an edit to a function whose paid results are in some file."""
        unit, parts = next(iter(edits.items()))
        changed = ", ".join(part.replace("__wrapped__", "the decorated code") for part in parts[:3])
        return InputError(
            f"The {self._program.describe(unit)} was edited ({changed}) but its version was not, "
            f"and {place} has results that were paid for before the edit. To buy new ones, give "
            f"it a new version={also}. To keep the old ones, give it "
            f'harmless_edit="{self._mark(unit)}".'
        )

    def _mark(self, unit: int) -> str:
        """Names the present code, so that vouching for one edit does not cover the next."""
        parts = self._read(unit).fingerprint
        return digest(sorted((name, digests[0]) for name, digests in parts.items()))[:8]

    def _sources(self, unit: int) -> list[int]:
        return [unit, *members(self._program.needs[unit])]

    def _read(self, unit: int) -> Reading:
        if unit not in self._readings:
            self._readings[unit] = Reading(self._program.units[unit])
        return self._readings[unit]
