"""What the functions of the API share."""

import logging
import os

import numpy as np

from ..core.progress import Progress

Table = dict[str, np.ndarray]  # columns by name, as pandas.DataFrame takes them
_LOG = logging.getLogger("faultgrid")
LOGGED = Progress(info=_LOG.info, warn=_LOG.warning, threads=os.cpu_count() or 1)
