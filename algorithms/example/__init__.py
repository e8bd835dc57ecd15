"""Generated faulted fields whose true surfaces are known, for the example data, the tests and the benchmark."""

from .field import Field
from .gallery import example_field, random_field

__all__ = ["Field", "example_field", "random_field"]
