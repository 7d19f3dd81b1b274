"""Carries an expression to another process, lambdas and closures included."""

import pickle

from askless.logic.expression import Expression
from askless.runtime.program import Program


def dump_expression(program: Program) -> bytes:
    """The pickled expression, or an error that names the check which stands in the way."""
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(program.formula.expression))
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


def load_expression(data: bytes) -> Expression:
    expression: Expression = pickle.loads(data)
    return expression
