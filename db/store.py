"""The store, put together from its jobs."""

from db.decisions import Decisions
from db.merging import Merging
from db.overview import Overview
from db.pixels import Pixels
from db.runs import Runs
from db.verifying import Verifying


class Store(Merging, Decisions, Overview, Pixels, Runs, Verifying):
    """`scenes.db` and the folder `scenes.files` beside it. Get one from `Store.open(path)`."""
