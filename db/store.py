"""The store, put together from its jobs."""

from db.checks import Checks
from db.decisions import Decisions
from db.intake import Intake
from db.pixels import Pixels
from db.runs import Runs
from db.verifying import Verifying


class Store(Intake, Checks, Decisions, Pixels, Runs, Verifying):
    """`scenes.db` and the folder `scenes.files` beside it. Get one from `Store.open(path)`."""
