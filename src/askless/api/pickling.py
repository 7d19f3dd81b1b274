"""Carries a rule's functions to another process, lambdas and closures included."""

import pickle

from askless.logic.expression import Expression
from askless.runtime.features import Feature
from askless.runtime.program import Program
from askless.store.migrations.pickles import upgrade_functions


def dump_functions(program: Program) -> bytes:
    """The expression and the features, or an error that names the function in the way."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps((program.formula.expression, program.features)))
    except Exception:
        for unit in range(len(program.units)):
            try:
                cloudpickle.dumps(program.units[unit].function)
            except Exception as error:
                raise pickle.PicklingError(
                    f"The {program.describe(unit)} cannot be pickled: {error}. Define it at the "
                    "top of an importable module, or create what it holds on its first call."
                ) from error
        raise


def load_functions(data: bytes) -> tuple[Expression, tuple[Feature, ...]]:
    expression, features = upgrade_functions(pickle.loads(data))
    return expression, features
