"""`explain`: what a saved model relies on."""

from typing import Any

from gp_models.errors import InputError
from gp_models.explanation import explain_author, top_terms
from gp_models.saving.model_folder import load_profiler
from gp_models.system.files import PathLike
from pipelines.commands.predict import Prediction
from pipelines.compute.options import ComputeOptions
from pipelines.corpus import Authors, as_corpus
from pipelines.corpus.base import clean, language_code


def explain(
    run: PathLike,
    corpus: Authors | None = None,
    *,
    author: str | None = None,
    top: int = 10,
    lang: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The terms that weigh most in each language, or the views, passages and terms behind one author's answer."""
    if top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    if (corpus is None) != (author is None):
        raise InputError("To explain one author, give both CORPUS and --author ID. To explain the model, give neither.")
    if corpus is None or author is None:
        return _explain_model(run, top, lang and language_code(lang))
    source = as_corpus(corpus)
    if len(found := [each for each in source if each.id == clean(author)]) != 1:
        fix = "Pick one language with --lang." if found else "Ids are matched exactly, as `predict` writes them."
        raise InputError(f"{source.source} has {len(found) or 'no'} authors with the id {author!r}. {fix}")
    prediction = Prediction(run, as_corpus(found), ComputeOptions(**options))
    explanation = explain_author(prediction.profiler, found[0], top, prediction.photos)
    return {"model": prediction.profiler.recipe.name, **explanation, "problems": prediction.report_problems()}


def _explain_model(run: PathLike, top: int, lang: str | None) -> dict[str, Any]:
    profiler = load_profiler(run)
    if lang and lang not in profiler.languages:
        raise InputError(
            f"The model has no language {lang!r}. Pass --lang with one of: {', '.join(profiler.languages)}."
        )
    terms = {own: top_terms(model, top) for own, model in profiler.languages.items() if lang in (own, None)}
    if not any(terms.values()):
        raise InputError(
            f"This {profiler.recipe.name} model has no weight per term. Give CORPUS and --author ID for the passages "
            "that decided one answer, or train ngram, nbm, svm or a network."
        )
    return {"model": profiler.recipe.name, "languages": terms}
