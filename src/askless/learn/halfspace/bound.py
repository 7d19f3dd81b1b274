"""How large a norm the kernel needs in order to imitate every fuzzy halfspace."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from askless.errors import InputError
from askless.learn.halfspace.geometry import sigmoid
from askless.options import positive

_MAX_DEGREE = 201  # B is then past 10^80
_NODES = 2_000


def norm_bound(steepness: float, epsilon: float) -> float:
    """Find a norm B within which the kernel approximates every fuzzy halfspace.

    Args:
        steepness: The slope of the halfspace's sigmoid at zero.
        epsilon: The largest error allowed in the approximation.

    Returns:
        The norm of the shortest Chebyshev series within `epsilon` of the sigmoid on [-1, 1].

    Example:
        >>> round(norm_bound(steepness=1, epsilon=0.05), 1)
        1.7
    """
    weights = approximation(steepness, epsilon).coef
    return float(np.linalg.norm(weights * np.sqrt(2) ** np.arange(len(weights))))


def approximation(steepness: float, epsilon: float) -> Polynomial:
    """That series, in powers of the margin."""
    positive(steepness, "steepness")
    positive(epsilon, "epsilon")
    series = Chebyshev.interpolate(sigmoid, _NODES, args=(steepness,))
    # No Chebyshev polynomial exceeds 1, so the terms that are left out bound the error.
    tails = np.abs(series.coef[::-1]).cumsum()[::-1]
    terms = max(1, int((tails > epsilon).sum()))
    if terms > _MAX_DEGREE + 1:
        raise InputError(
            f"A steepness of {steepness:g} within {epsilon:g} needs a degree over {_MAX_DEGREE}, "
            "and a norm too large to be of use. Lower steepness, or raise epsilon."
        )
    kept = np.where(np.arange(terms) % 2, series.coef[:terms], 0)  # φ - 1/2 is odd
    return Polynomial(np.polynomial.chebyshev.cheb2poly(kept)) + 0.5
