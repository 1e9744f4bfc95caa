"""One-to-one matching among a few candidates each, at a cost that grows with the crowd and not with its square."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from crowd_nodes.common.frame import Array

_REGION_POINTS = 800


def best_pairs(rows: Array, columns: Array, gain: Array) -> tuple[Array, Array]:
    """Of candidate pairs, each listed once, those with the greatest total gain that use no row or column twice."""
    worthwhile = gain > 0
    rows, columns, gain = rows[worthwhile], columns[worthwhile], gain[worthwhile]
    if not len(gain):
        return rows, columns
    row_names, row_numbers = np.unique(rows, return_inverse=True)
    column_names, column_numbers = np.unique(columns, return_inverse=True)
    # Each row gets a column of its own that stands for "unmatched". Whole costs keep the solver's ties exact.
    steps = np.ceil(gain * 1000)
    unmatched_cost, spare = steps.max() + 1, np.arange(len(row_names))
    costs = np.concatenate([unmatched_cost - steps, np.full(len(spare), unmatched_cost)])
    places = (
        np.r_[row_numbers, spare].astype(np.int32),
        np.r_[column_numbers, len(column_names) + spare].astype(np.int32),
    )
    chosen_rows, chosen_columns = min_weight_full_bipartite_matching(csr_matrix((costs, places)))
    matched = chosen_columns < len(column_names)
    return row_names[chosen_rows[matched]], column_names[chosen_columns[matched]]


def best_pairs_by_region(rows: Array, columns: Array, gain: Array, column_xy: Array) -> tuple[Array, Array]:
    """`best_pairs` for columns that have a place, one region at a time: the solver's cost is quadratic in a crush.

    Each region is solved together with the later points that want its rows, so seams rarely change the result.
    """
    worthwhile = gain > 0
    rows, columns, gain = rows[worthwhile], columns[worthwhile], gain[worthwhile]
    if len(column_xy) <= _REGION_POINTS or not len(rows):
        return best_pairs(rows, columns, gain)
    region = np.argsort(KDTree(column_xy).indices) // _REGION_POINTS  # a k-d tree stores neighbours together
    row_of_column, taken = np.full(len(column_xy), -1), np.zeros(rows.max() + 1, bool)
    for number in range(region.max() + 1):
        wanted, competing = np.zeros_like(taken), np.zeros(len(column_xy), bool)
        wanted[rows[region[columns] == number]] = True
        competing[columns[wanted[rows]]] = True
        part = competing[columns]
        chosen_rows, chosen_columns = best_pairs(rows[part], columns[part], gain[part])
        own = region[chosen_columns] == number
        row_of_column[chosen_columns[own]], taken[chosen_rows[own]] = chosen_rows[own], True
        open_pairs = (region[columns] > number) & ~taken[rows]
        rows, columns, gain = rows[open_pairs], columns[open_pairs], gain[open_pairs]
    matched = np.flatnonzero(row_of_column >= 0)
    return row_of_column[matched], matched
