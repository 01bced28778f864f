"""Results -> the HTML report and the model cards."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gp_models.files import safe_name
from gp_models.profiler import Profiler
from gp_models.registry import MODELS as REGISTRY
from gp_models.store import MODELS


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.4f}"


def _render(template: str, summary: dict[str, Any], **more: Any) -> str:
    # Escaped in the cards too, since Markdown viewers run HTML.
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["figure"] = _figure
    return templates.get_template(template).render(run=summary, model=REGISTRY[summary["model"]], **more)


def report_page(summary: dict[str, Any]) -> str:
    return _render("report.html.jinja", summary)


def model_cards(summary: dict[str, Any], profiler: Profiler) -> Iterator[tuple[str, str]]:
    """Names within a run folder, with their contents."""
    for lang, scores in summary["languages"].items():
        card = _render("card.md.jinja", summary, lang=lang, scores=scores, weights=profiler.photo_settings.weights)
        yield f"{MODELS}/{safe_name(lang)}/README.md", card
