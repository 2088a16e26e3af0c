"""All products of the inputs up to a degree, named and ordered as in `PolynomialFeatures`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations_with_replacement, groupby, islice
from math import comb

import numpy as np

from ridgeway.numerics.arrays import Indices, Matrix, Vector


def term_count(inputs: int, degree: int) -> int:
    """Return how many products there are up to this degree, without the constant."""
    return comb(inputs + degree, degree) - 1


def monomials(inputs: int, degree: int) -> Iterator[tuple[int, ...]]:
    """Yield each term as the inputs that it multiplies: (0,), (1,), (0, 0), (0, 1), ..."""
    for size in range(1, degree + 1):
        yield from combinations_with_replacement(range(inputs), size)


@lru_cache(maxsize=8)
def factor_table(inputs: int, degree: int) -> Indices:
    """Return the monomials as an array, shape (terms, degree). `inputs` pads the shorter ones."""
    padded = [(*term, *[inputs] * (degree - len(term))) for term in monomials(inputs, degree)]
    return np.array(padded, dtype=np.intp).reshape(-1, degree)


def term_names(names: Sequence[str], degree: int) -> tuple[str, ...]:
    """Return each product's printed name, with powers written as 'a^2'."""

    def power(index: int, times: int) -> str:
        return names[index] if times == 1 else f"{names[index]}^{times}"

    products = islice(monomials(len(names), degree), len(names), None)
    return tuple(names) + tuple(
        " ".join(power(index, len(list(run))) for index, run in groupby(term)) for term in products
    )


def fill_products(terms: Matrix, inputs: int, degree: int) -> None:
    """Write the products of the first `inputs` rows of `terms` into the rows that follow."""
    starts, end = list(range(inputs)), inputs
    for _ in range(1, degree):
        position = end
        for index, start in enumerate(starts):
            starts[index], stop = position, position + end - start
            np.multiply(terms[start:end], terms[index], out=terms[position:stop])
            position = stop
        end = position


def expand(values: Matrix, degree: int) -> Matrix:
    """Return the terms of `values` (inputs, rows), shape (terms, rows)."""
    terms = np.empty((term_count(len(values), degree), values.shape[1]))
    terms[: len(values)] = values
    fill_products(terms, len(values), degree)
    return terms


def shift_terms(terms: Matrix, offset: Vector, degree: int) -> None:
    """Turn the rows [1, terms of z] into [1, terms of z + offset], in place.

    The map is linear, so it holds for any matrix with the same cross-products as the terms.
    It is Horner's Taylor shift, one input at a time, and costs `degree` passes over `terms`.
    """
    if degree == 1:
        terms[1:] += offset[:, None] * terms[0]
        return
    for index, higher, lower in _shift_steps(len(offset), degree):
        terms[higher] += offset[index] * terms[lower]


def unshift_coefficients(coef: Vector, offset: Vector, degree: int) -> Vector:
    """Return coefficients on [1, terms of z], given those on [1, terms of z + offset]."""
    coef = coef.copy()
    if degree == 1:
        coef[0] += offset @ coef[1:]
        return coef
    for index, higher, lower in reversed(_shift_steps(len(offset), degree)):
        coef[lower] += offset[index] * coef[higher]
    return coef


@lru_cache(maxsize=8)
def _shift_steps(inputs: int, degree: int) -> list[tuple[int, Indices, Indices]]:
    """For each input and power k: the terms with k or more of it, and those with one fewer."""
    position = {term: row for row, term in enumerate([(), *monomials(inputs, degree)])}
    pairs = defaultdict(list)
    for term, row in position.items():
        for place, index in enumerate(term):
            power = place - term.index(index)
            pairs[index, power].append((row, position[term[:place] + term[place + 1 :]]))
    steps = ((index, np.array(rows).T.copy()) for (index, _), rows in sorted(pairs.items()))
    return [(index, higher, lower) for index, (higher, lower) in steps]
