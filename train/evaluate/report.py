"""A report as a table for the terminal, as JSON, and as a page that needs no other file."""

import json
import math
from importlib.metadata import version
from pathlib import Path

from train import pages
from train.evaluate.scores import LOWER, score_of
from train.evaluate.scoring import Report, Row
from unshade.cli.terminal import printable


def as_text(report: Report) -> str:
    """The table is Markdown, so that it can be pasted as it is."""
    header, *lines = _cells(report)
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]

    def line(cells: list[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    table = [line(header), line(["-" * width for width in widths]), *map(line, lines)]
    remarks = [f"warning: {text}" for text in _warnings(report)] + [f"note: {text}" for text in report.notes]
    rules = [f"- {rule}" for rule in report.protocol.rules]
    others = [
        f"{column}: {score.direction}"
        for column in header[1:]
        if (score := score_of(column)).direction != LOWER
    ]
    directions = f"Lower is better ({'; '.join(others)})." if others else "Lower is better."
    text = [_heading(report), "", *table, "", directions, report.verdict(), *remarks, "", "Protocol:", *rules]
    return "\n".join(map(printable, text))


def as_json(report: Report) -> str:
    def defined(scores: dict[str, float]) -> dict[str, float | None]:
        return {name: value if math.isfinite(value) else None for name, value in scores.items()}

    rows = [
        {
            "name": row.name,
            "scores": defined(row.summary(report.protocol.with_medians)),
            "trained_on": row.trained_on,
            "cases": {name: defined(scores) for name, scores in row.cases.items()},
        }
        for row in report.rows
    ]
    about = {"data": report.protocol.title, "unshade": version("unshade"), "protocol": report.protocol.rules}
    return json.dumps({**about, "warnings": _warnings(report), "notes": report.notes, "rows": rows}, indent=1)


def write_page(report: Report, path: Path) -> None:
    table = _cells(report)
    pages.write_page(
        path,
        "evaluation.html",
        report=report,
        heading=_heading(report),
        table=table,
        warnings=_warnings(report),
        scores={score.name: score.meaning for score in map(score_of, table[0][1:])},
        score_of=score_of,
        figure=_figure,
    )


def _heading(report: Report) -> str:
    return f"{report.protocol.title}: {len(report.rows[0].cases)} scored"


def _cells(report: Report) -> list[list[str]]:
    summaries = [row.summary(report.protocol.with_medians) for row in report.rows]
    lines = [
        [_label(row), *(_figure(column, value) for column, value in summary.items())]
        for row, summary in zip(report.rows, summaries, strict=True)
    ]
    return [["", *summaries[0]], *lines]


def _label(row: Row) -> str:
    return f"{row.name} (trained on this)" if row.trained_on else row.name


def _figure(column: str, value: float) -> str:
    return score_of(column).figure(value) if math.isfinite(value) else "undefined"


def _warnings(report: Report) -> list[str]:
    return [
        f"{row.name} was trained on {len(row.trained_on)} of the {len(row.cases)} cases scored, such as "
        f"{row.trained_on[0]}: its figures do not show how it does on new ones."
        for row in report.rows
        if row.trained_on
    ]
