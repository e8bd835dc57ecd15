"""Items and the links between them."""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .arrays import Integers


def components(count: int, links: Integers) -> Integers:
    """Label the groups that (n, 2) links join some items into."""
    graph = sparse.coo_matrix((np.ones(len(links), bool), links.T), shape=(count, count))
    return connected_components(graph, directed=False)[1]
