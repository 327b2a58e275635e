"""Clusters of unit vectors, by Ward's method, cut where the silhouette is highest."""

from collections.abc import Sequence

import numpy as np

from workbench.features.analyze.vectors import Vectors, unit

_MOST_CLUSTERS = 15
_MOST_LINKED = 1500  # Ward's method is quadratic, so further rows go to the nearest centre
_MOST_SMOOTHED = 5  # neighbours
_NEIGHBOURS = 3  # that decide how well a row fits a group
# These are cosines.
_SAME_CENTRE = 0.72
_UNRELATED = 0.25
_FITS = 0.45
_MARGIN = 0.15


def clusters_of(vectors: Vectors) -> list[list[int]]:
    """Divide rows into clusters. A row that is like no other is a cluster by itself."""
    if len(vectors) < 2:
        return [[0]] if len(vectors) else []
    step = -(-len(vectors) // _MOST_LINKED)
    labels = _best_cut(vectors[::step])
    if step > 1:
        centres = [vectors[::step][labels == label].mean(axis=0) for label in np.unique(labels)]
        labels = (vectors @ unit(np.array(centres)).T).argmax(axis=1)
    clusters = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        is_stray = _closeness_within(vectors[rows], neighbours=1) < _UNRELATED
        clusters += [[int(row)] for row in rows[is_stray]]
        if not is_stray.all():
            clusters.append(rows[~is_stray].tolist())
    return _with_alike_joined(vectors, clusters)


def _best_cut(vectors: Vectors) -> Vectors:
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(_smoothed(vectors), "ward")
    distances = np.maximum(1 - vectors @ vectors.T, 0)
    counts = range(2, min(_MOST_CLUSTERS, len(vectors) - 1) + 1)
    cuts = [fcluster(tree, count, "maxclust") for count in counts]
    whole = np.zeros(len(vectors), int)
    return np.asarray(max(cuts, key=lambda cut: _silhouette(distances, cut), default=whole))


def _smoothed(vectors: Vectors) -> Vectors:
    """Remove what all rows share, and average each with its nearest, to even out the wording."""
    centred = unit(vectors - vectors.mean(axis=0))
    neighbours = min(_MOST_SMOOTHED, len(vectors) // 12)
    if neighbours < 2:
        return vectors
    nearest = np.argsort(-(centred @ centred.T), axis=1, kind="stable")[:, :neighbours]
    return unit(centred[nearest].mean(axis=1))


def _silhouette(distances: Vectors, labels: Vectors) -> float:
    """The mean silhouette (Rousseeuw, 1987). A row that is alone in its cluster scores 0."""
    members = labels[:, None] == np.unique(labels)
    sizes = members.sum(axis=0)
    if len(sizes) < 2:
        return 0.0
    totals = distances @ members.astype(distances.dtype)
    others = members @ sizes - 1
    within = totals[members] / np.maximum(others, 1)
    between = np.where(members, np.inf, totals / sizes).min(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-6)
    return float(np.where(others > 0, scores, 0).mean())


def _with_alike_joined(vectors: Vectors, clusters: list[list[int]]) -> list[list[int]]:
    """Join clusters with nearly one centre. A cut gives two even where there is only one kind."""
    while len(clusters) > 1:
        centres = unit(np.array([vectors[rows].mean(axis=0) for rows in clusters]))
        alike = np.triu(centres @ centres.T, 1)
        first, second = np.unravel_index(alike.argmax(), alike.shape)
        if alike[first, second] < _SAME_CENTRE:
            break
        clusters[first] = sorted(clusters[first] + clusters.pop(second))
    return clusters


def _closeness_within(vectors: Vectors, neighbours: int) -> Vectors:
    """Each row's mean cosine with its nearest other rows, or 0 if there is no other."""
    if len(vectors) < 2:
        return np.zeros(len(vectors))
    others = vectors[:_MOST_LINKED]
    cosines = vectors @ others.T
    np.fill_diagonal(cosines[: len(others)], -1)
    return _mean_of_highest(cosines, min(neighbours, len(others) - 1))


def _mean_of_highest(cosines: Vectors, count: int) -> Vectors:
    return np.asarray(np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1))


def groups_joined(cluster: Vectors, groups: Sequence[Vectors], names: Vectors) -> list[int | None]:
    """Give the known group that each row of a cluster joins, if any. `names` has one row a group.

    A row joins a group that it is about as close to as to its own cluster. If half of the cluster
    joins one group, the rest follows.
    """
    if not groups:
        return [None] * len(cluster)
    to_members = [
        _mean_of_highest(cluster @ group[:_MOST_LINKED].T, min(_NEIGHBOURS, len(group)))
        for group in groups
    ]
    fit = np.maximum(np.array(to_members).T, cluster @ names.T)
    best = fit.argmax(axis=1)
    needed = np.maximum(_FITS, _closeness_within(cluster, _NEIGHBOURS) - _MARGIN)
    joins = fit.max(axis=1) >= needed
    joined = np.bincount(best[joins], minlength=len(groups))
    followed = int(joined.argmax()) if 2 * joined.max() >= len(cluster) else None
    return [int(group) if fits else followed for group, fits in zip(best, joins, strict=True)]


def most_typical_first(vectors: Vectors) -> list[int]:
    """Order rows by how close they are to their centre."""
    closeness = np.round(vectors @ vectors.mean(axis=0), 5)
    return [int(row) for row in np.argsort(-closeness, kind="stable")]
