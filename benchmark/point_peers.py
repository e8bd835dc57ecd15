"""The peers for scattered points that are Python packages. Each estimates heights at some places, without faults."""

import hashlib
import inspect
import warnings
from contextlib import suppress
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy.spatial import KDTree

from .cases import kept

AT_ONCE = 4000  # points; a larger set is averaged in blocks, as both packages' manuals advise
TRIAL = 1500  # points, on which the variogram is chosen
NEAREST, TILES_ACROSS = 600, 20  # for kriging such a set


def kriging(points, xy):
    """Ordinary kriging by GSTools, with whichever of four fitted variograms best predicts a fifth of the points."""
    import gstools

    def estimate(model, places, z, wanted):
        return gstools.krige.Ordinary(model, places.T, z, pseudo_inv=False)(wanted.T, return_var=False)

    lags, variogram = gstools.vario_estimate(points.xy.T, points.z, sampling_size=AT_ONCE, sampling_seed=0)
    places, z = _block_means(points, 1e6)
    trial, held = np.split(np.random.default_rng(0).permutation(len(z))[:TRIAL], [min(len(z), TRIAL) * 4 // 5])
    fitted = []
    for kind in (gstools.Exponential, gstools.Spherical, gstools.Gaussian, gstools.Matern):
        model = kind(dim=2)
        with suppress(RuntimeError):  # the fit did not converge
            model.fit_variogram(lags, variogram, weights="inv")
            model.nugget = max(model.nugget, 1e-4 * model.var)  # a Gaussian variogram without one is singular
            fitted.append((np.square(estimate(model, places[trial], z[trial], places[held]) - z[held]).sum(), model))
    model = min(fitted, key=lambda each: each[0])[1]
    if len(points) <= AT_ONCE:
        return estimate(model, places, z, xy)
    (places, z), heights, tile = _block_means(points, 250), np.empty(len(xy)), _blocks(xy, 2 * TILES_ACROSS)
    tree = KDTree(places)
    for number in range(tile.max() + 1):
        near = tree.query(xy[tile == number].mean(axis=0), NEAREST)[1]
        heights[tile == number] = estimate(model, places[near], z[near], xy[tile == number])
    return heights


def verde_spline(points, xy):
    """Verde's biharmonic spline over a plane, with its damping chosen by cross-validation."""
    import verde

    places, z = _block_means(points, 1e6 if len(points) <= AT_ONCE else 70)
    middle, size = places.mean(axis=0), np.ptp(places, axis=0).max()
    spline = verde.SplineCV(dampings=(1e-10, 1e-7, 1e-5, 1e-3, 1e-1))
    chain = verde.Chain([("plane", verde.Trend(1)), ("spline", spline)])
    return chain.fit(tuple((places - middle).T / size), z).predict(tuple((xy - middle).T / size))


PACKAGES = {"Kriging": ("gstools", kriging), "verde": ("verde", verde_spline)}


def estimates(bench, points, xy, titles=tuple(PACKAGES)):
    """Return heights by title, from each package that is installed. They are kept, as some take minutes."""
    found = {}
    for title in titles:
        package, work = PACKAGES[title]
        if bench.peers and find_spec(package):
            digest = hashlib.sha256(
                b"".join([inspect.getsource(work).encode(), *map(np.ndarray.tobytes, (points.xy, points.z, xy))])
            )
            path = bench.cases.cache / "peers" / f"{package}-{digest.hexdigest()[:16]}.npy"
            path.parent.mkdir(parents=True, exist_ok=True)
            found[title] = np.load(kept(path, partial(_save, work, points, xy)))
    return found


def _save(work, points, xy, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.save(path, work(points, xy))


def _blocks(xy, across):
    cells = (xy - xy.min(axis=0)) // (np.ptp(xy, axis=0).max() / across)
    return np.unique(cells, axis=0, return_inverse=True)[1].ravel()


def _block_means(points, across):
    block = _blocks(points.xy, across)
    x, y, z = (np.bincount(block, values) / np.bincount(block) for values in (*points.xy.T, points.z))
    return np.column_stack([x, y]), z
