"""The router's one costly step. Its result is kept on disk, so most starts need no scikit-learn."""

import io
import logging
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bots.util import kept

log = logging.getLogger(__name__)

Matrix = NDArray[np.float32]

_RIDGE = 0.1


def fitted(kernels: Sequence[Matrix], targets: Matrix) -> list[Matrix]:
    """The weights of a kernel ridge regression, for each kernel."""
    store, key = kept.fits(), kept.key_of([Path(__file__), targets, *kernels])
    if found := store.load(key):
        return list(found.values())
    weights = fit(kernels, targets) if "sklearn" in sys.modules else _fit_apart(kernels, targets)
    store.save(key, {f"weights{number}": each for number, each in enumerate(weights)})
    return weights


def fit(kernels: Sequence[Matrix], targets: Matrix) -> list[Matrix]:
    """The same, in this process and with nothing kept."""
    from sklearn.kernel_ridge import KernelRidge

    return [KernelRidge(alpha=_RIDGE, kernel="precomputed").fit(each, targets).dual_coef_ for each in kernels]


def _fit_apart(kernels: Sequence[Matrix], targets: Matrix) -> list[Matrix]:
    """A process that has imported scikit-learn never gets that memory back."""
    # -P keeps the current folder, which may be anyone's, off the import path.
    command = [sys.executable, "-P", "-m", __name__]
    try:
        result = subprocess.run(command, input=_written([targets, *kernels]), capture_output=True, check=True)
        return _read(result.stdout)
    except (OSError, ValueError, EOFError, subprocess.CalledProcessError) as error:
        log.debug("Fitting the router in this process, since another could not: %r", error)
        return fit(kernels, targets)


def _written(matrices: Sequence[Matrix]) -> bytes:
    file = io.BytesIO()
    np.savez(file, *matrices)
    return file.getvalue()


def _read(data: bytes) -> list[Matrix]:
    with np.load(io.BytesIO(data), allow_pickle=False) as saved:
        return list(saved.values())


if __name__ == "__main__":
    given = _read(sys.stdin.buffer.read())
    sys.stdout.buffer.write(_written(fit(given[1:], given[0])))
