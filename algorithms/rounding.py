"""Numbers that read well."""

import math


def round_step(span: float, steps: float) -> float:
    """Return the least of 1, 2 and 5 times a power of ten that divides a span into at most so many steps."""
    power = 10.0 ** math.floor(math.log10(span / steps))
    return next((size * power for size in (1, 2, 5) if size * power * steps >= span), 10 * power)


def significant(value: float, digits: int) -> float:
    """Round to some significant digits."""
    return float(f"{value:.{digits}g}")
