"""Results -> the HTML reports and the model cards."""

import base64
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from gp_models.profiler import Profiler
from gp_models.stacking.fusion import FEWEST_PER_LABEL
from gp_models.system.files import safe_name
from gp_models.system.layout import MODELS
from gp_models.version import __version__
from pipelines.report import charts
from pipelines.reporter import printable
from pipelines.stages.embeddings import encoders_of


def report_page(summary: Mapping[str, Any], profiler: Profiler) -> str:
    return _render("scores.html.jinja", summary, model=profiler.recipe, is_training=True)


def evaluation_page(summary: Mapping[str, Any], profiler: Profiler) -> str:
    run = {**summary, "settings": profiler.recipe.settings, "seed": profiler.seed, "search": None, "remark": None}
    return _render("scores.html.jinja", run, model=profiler.recipe, is_training=False)


def study_page(summary: Mapping[str, Any], pictures: Mapping[str, list[tuple[str, bytes]]]) -> str:
    """`pictures` has each language's charts, with their titles."""
    return _render("study.html.jinja", summary, pictures=pictures)


def model_cards(summary: Mapping[str, Any], profiler: Profiler) -> Iterator[tuple[str, str]]:
    """Names within a run folder, with their contents."""
    for lang, scores in summary["languages"].items():
        encoders, photos = encoders_of(profiler.recipe, lang), profiler.photo_settings.weights
        facts = {"lang": lang, "scores": scores, "encoders": encoders, "photo_weights": photos}
        yield (
            f"{MODELS}/{safe_name(lang)}/README.md",
            _render("card.md.jinja", summary, model=profiler.recipe, **facts),
        )


def _render(template: str, summary: Mapping[str, Any], **more: Any) -> str:
    return printable(_templates().get_template(template).render(run=summary, **more))


@cache
def _templates() -> Environment:
    # Escaped in the cards too, since Markdown viewers run HTML.
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "figure": lambda value: "–" if value is None else f"{value:.3f}",
        "interval": lambda ends: "–" if ends is None else "{:.3f} to {:.3f}".format(*ends),
        "data_uri": lambda content, kind: f"data:image/{kind};base64,{base64.b64encode(content).decode()}",
        "in_markdown": lambda text: "".join(
            f"\\{sign}" if sign in "\\`*_[]|!" else sign for sign in " ".join(str(text).split())
        ),
    }
    templates.globals |= {"charts": charts, "version": __version__, "fewest_with_photos": FEWEST_PER_LABEL}
    return templates
