"""One-to-one matching among a few candidates each, at a cost that grows with the crowd and not with its square."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from crowd_nodes.common.frame import Array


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
