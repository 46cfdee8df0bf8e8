"""Writing the report: one HTML file that holds its own data, styles and scripts."""

import secrets
from importlib.resources import files
from pathlib import Path
from typing import Any

import altair
import jinja2
import vl_convert

from det_pipeline.escaping import printable
from det_pipeline.project import Project
from det_pipeline.report.content import Content
from det_pipeline.report.readings import FIGURES
from det_pipeline.store.atomic import write_text
from det_pipeline.store.run import now
from det_pipeline.store.warehouse import open_warehouse

DEFAULT_DAYS = 90
_STATUSES = {"ok": "within limits", "breached": "breached", "invalid": "invalid", "unmeasured": "stability unknown"}


def write_report(project: Project, path: Path | None = None, days: int = DEFAULT_DAYS) -> Path:
    with open_warehouse(project) as warehouse:
        content = _printable(Content(project, warehouse, days).gather())
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.from_string(_packaged("page.html")).render(
        **content,
        title=printable(project.root.name),
        written_at=f"{now():%Y-%m-%d %H:%M}",
        figures=FIGURES,
        statuses=_STATUSES,
        shown_incidents=5,
        nonce=secrets.token_urlsafe(12),
        style=_packaged("page.css"),
        script=_packaged("page.js"),
        vega=_chart_library() if content["data"]["charts"] else "",
    )
    path = (path or project.store.root / "report.html").absolute()
    write_text(path, page)
    return path


def _packaged(name: str) -> str:
    return (files("det_pipeline.report") / name).read_text(encoding="utf-8")


def _chart_library() -> str:
    return vl_convert.javascript_bundle(vl_version=altair.VEGALITE_VERSION.rpartition(".")[0])  # type: ignore[call-arg]


def _printable(value: Any) -> Any:
    """Control characters are spelt out: a browser would hide them, or reorder the text around them."""
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value
