"""Blocks, put together in the shapes that the driver returned."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

from .blocks import _Block


def _rows_of(block: _Block, use_numpy: bool) -> Iterable[Any]:
    if use_numpy:
        import numpy

        return numpy.transpose([column if hasattr(column, "dtype") else tuple(column) for column in block.columns])
    return zip(*block.columns)


def _joined(pieces: tuple[Any, ...], keeps_arrays: bool) -> Any:
    """One column, from its piece in each block."""
    if not (keeps_arrays and hasattr(pieces[0], "dtype")):
        return tuple(pieces[0] if len(pieces) == 1 else chain.from_iterable(pieces))
    import numpy
    import pandas

    is_categorical = isinstance(pieces[0], pandas.Categorical)
    return pandas.api.types.union_categoricals(pieces) if is_categorical else numpy.concatenate(pieces)
