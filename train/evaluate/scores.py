"""What each score means, in a line that a report prints beside it."""

from typing import NamedTuple

LOWER, HIGHER = "lower is better", "higher is better"


class Metric(NamedTuple):
    name: str
    meaning: str
    """A sentence that goes on from the name."""
    places: int = 4
    direction: str = LOWER

    def figure(self, value: float) -> str:
        return f"{value:.{self.places}f}"


_SCORES = [
    Metric("LMSE", "is the squared error of a layer in small windows, each with a scale of its own."),
    Metric("si-MSE", "is the squared error of a layer, after one scale for the whole picture.", 5),
    Metric("si-LMSE", "is si-MSE in windows of a tenth of the picture, so it forgives broad errors.", 5),
    Metric("brightness", "is the error of log reflectance over the whole picture; 0.1 is about 10 %."),
    Metric("detail", "is the same error within tiles of 16 pixels, so it judges edges and texture."),
    Metric("colour", "is the mean angle between the true and the estimated colour, in degrees.", 2),
    Metric("PSNR", "is the reflectance's squared error after one scale, in decibels below white.", 2, HIGHER),
    Metric("SSIM", "is how alike the reflectance's local structure is to the truth's, up to 1.", 4, HIGHER),
    Metric(
        "WHDR",
        "is the percentage of people's lighter-or-darker judgements that a reflectance contradicts.",
        2,
    ),
    Metric("MPRE", "is the error of rebuilding one frame with the reflectance of another.", 6),
    Metric("inconsistency", "is how much the reflectance changes with the light, relative to its contrast."),
    Metric("spread", "is how much the log reflectance changes with the light. A flat one has none."),
    Metric(
        "contrast",
        "is how much the log reflectance varies across the picture. If it halves, paint has been erased.",
        direction="should stay level",
    ),
]


def score_of(column: str) -> Metric:
    """The score of a column such as "LMSE shading"."""
    return next(score for score in _SCORES if score.name == column.split()[0])
