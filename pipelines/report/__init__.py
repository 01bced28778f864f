"""Results -> the HTML reports and the model cards.

The terminal shares `wording` and `tables`, so what would slow down `--help` is imported late.
"""

import base64
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from gp_models.core.author import FEMALE, MALE
from gp_models.system.layout import MODELS
from gp_models.version import __version__
from pipelines.report import share_tables, tables, wording
from pipelines.reporter import plural, printable

if TYPE_CHECKING:
    from jinja2 import Environment

    from gp_models.profiler import Profiler


def report_page(result: Mapping[str, Any], profiler: "Profiler") -> str:
    facts = _model_facts(profiler, wording.has_photos(*result["languages"].values()))
    return _render("scores.html.jinja", result, is_training=True, **facts)


def evaluation_page(result: Mapping[str, Any], profiler: "Profiler") -> str:
    facts = _model_facts(profiler, wording.has_photos(*result["languages"].values()))
    run = {**result, "seed": profiler.seed, "search": None, "remark": None}
    return _render("scores.html.jinja", run, is_training=False, **facts)


def study_page(result: Mapping[str, Any], pictures: Mapping[str, list[tuple[str, bytes]]]) -> str:
    """`pictures` has each language's charts, with their titles."""
    from gp_models.recipe import Recipe

    models = {name: Recipe.configure(name).about for name in sorted({row["model"] for row in result["results"]})}
    return _render("study.html.jinja", result, pictures=pictures, models=models)


def results_page(result: Mapping[str, Any], chart: bytes | None, regression: Mapping[str, Any] | None) -> str:
    """Of `prevalence`, which has a `chart`, or of `regress`."""
    return _render("results.html.jinja", result, chart=chart, regression=regression, share_tables=share_tables)


def model_cards(result: Mapping[str, Any], profiler: "Profiler") -> Iterator[tuple[str, str]]:
    """Names within a run folder, with their contents."""
    from gp_models.system.files import safe_name
    from pipelines.stages.embeddings import encoders_of

    for lang, scores in result["languages"].items():
        weights = {"encoders": encoders_of(profiler.recipe, lang), "photo_weights": profiler.photo_settings.weights}
        facts = _model_facts(profiler, wording.has_photos(scores))
        model = profiler.languages[lang]
        facts |= {"text_views": model.text_views, "profile_views": model.profile_views}
        card = _render("card.md.jinja", result, lang=lang, scores=scores, **weights, **facts)
        yield f"{MODELS}/{safe_name(lang)}/README.md", card


def _model_facts(profiler: "Profiler", has_photos: bool) -> dict[str, Any]:
    """`settings` are those that had a bearing on the scores."""
    from gp_models.stacking.fusion import FEWEST_PER_LABEL

    recipe, faces_vote = profiler.recipe, {FEMALE, MALE} <= set(profiler.labels)
    unused = set() if has_photos and faces_vote else set(vars(recipe.rule))
    if not has_photos:
        unused |= {"fusion", *(name for view in recipe.other_views for name in view.setting_names)}
    # Each language's model is told its own.
    unused |= {"lang"}
    return {
        "about_model": profiler.about,
        "settings": {name: value for name, value in recipe.settings.items() if name not in unused},
        "has_photos": has_photos,
        "faces_vote": faces_vote,
        "fewest_with_photos": FEWEST_PER_LABEL,
    }


def _render(template: str, result: Mapping[str, Any], **more: Any) -> str:
    return printable(_templates().get_template(template).render(run=result, **more))


def _in_markdown(text: object) -> str:
    return "".join(f"\\{sign}" if sign in "\\`*_[]|!" else sign for sign in " ".join(str(text).split()))


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from pipelines.report import charts, search_charts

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
        "figure": wording.figure,
        "interval": wording.interval,
        "plural": plural,
        "plain_features": wording.plain_features,
        "data_uri": lambda content, kind: f"data:image/{kind};base64,{base64.b64encode(content).decode()}",
        "in_markdown": _in_markdown,
    }
    templates.globals |= {
        "charts": charts,
        "search_charts": search_charts,
        "tables": tables,
        "wording": wording,
        "version": __version__,
    }
    return templates
