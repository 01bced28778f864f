"""A result of `prevalence` or `regress` as a paragraph for a paper."""

from collections.abc import Iterator

from gp_models.core.author import UNKNOWN_LANGUAGE
from gp_models.profiler import Profiler
from gp_models.registry import HEAD_START
from gp_models.version import __version__
from pipelines.corpus.rows.own_words import REPOSTS
from pipelines.corpus.weights import MEAN
from pipelines.report.references import cited_in
from pipelines.report.sample_methods import about_the_regression, about_the_sample, about_the_shares
from pipelines.reporter import plural
from pipelines.shares.results import PrevalenceResult, RegressionResult, StudyFacts
from pipelines.storage.run_files import METRICS, read_json

_ADJUSTED_COUNT = (
    "Shares were corrected for the classifier's errors by probabilistic adjusted classify and count (Bella et al. "
    "2010), with its error rates taken from held-out training texts of the same lengths. Longer texts were scored in "
    "pieces. The 95% intervals are for the share among these very authors, and include the uncertainty of those rates. "
    "They assume that, apart from {task}, the authors write like the training authors, which was tested on their use "
    "of the 300 commonest words and signs, and on the spread of their scores."
)
_SPANNED = (
    "Where the authors' language differed somewhat from the training authors', the 95% interval spans two estimates: "
    "the classifier's mean probability, and that probability corrected for its held-out error rates "
    "(probabilistic adjusted classify and count). The estimate lies between the latter and their midpoint, nearer "
    "the midpoint the clearer the difference was."
)
_BUILT_IN = "That built-in model reads English and Spanish text, and in any language first names and stated pronouns."
_SOURCES = {
    "en": "the Blog Authorship Corpus (Schler et al. 2006), Persuasion for Good (Wang et al. 2019) and CaSiNo "
    "(Chawla et al. 2021)",
    "es": "COWS-L2H (University of California, Davis) and ParlaMint-ES",
}


def prevalence_methods(result: PrevalenceResult, profiler: Profiler) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    overall, task = result["overall"], result["task"]
    aim = f"each {task}'s share of the {result['weight']['name']}" if result["weight"] else f"the {task} composition"
    sentences = [_opening(f"{aim} of", overall["authors"], result, result["by"]), *_about_the_input(result, profiler)]
    if result["by"] and REPOSTS in result["left_out"]:
        sentences.append("An author belongs to every group in which they posted or reposted.")
    if weight := result["weight"]:
        how = "mean" if weight["combine"] == MEAN else "sum"
        sentences.append(
            f"An author weighs the {how} of {weight['name']} over their rows{' in a group' * bool(result['by'])}."
        )
    if result["sample"]:
        sentences += [*about_the_sample(result, overall), *about_the_shares(result)]
    else:
        sentences += _without_labels(result)
    withheld = sum(group["status"] == "withheld" for group in result["groups"])
    if withheld and result["by"]:
        groups = plural(len(result["groups"]), "group")
        sentences.append(f"No estimate is given for {withheld} of {groups}, where it would not be valid.")
    elif withheld:
        sentences.append("No estimate is given, since it would not be valid.")
    if result["by"] and result["overall"]["status"] == "withheld":
        sentences.append("No estimate is given for all authors together, since it would not be valid.")
    if result["differences"]:
        sentences.append("Differences between groups are in percentage points.")
    if len(result["differences"]) > 1:
        sentences.append("The intervals of differences are not adjusted for multiple comparisons.")
    if result["regression"]:
        sentences += about_the_regression(result["regression"], result["labels"], overall)
    return _paragraph(sentences, result)


def regression_methods(result: RegressionResult, profiler: Profiler) -> tuple[str, list[str]]:
    sentences = [
        _opening(f"a regression on {result['task']} among", result["corpus_authors"], result),
        *_about_the_input(result, profiler),
        *about_the_sample(result, result["counts"]),
        *about_the_regression(result, result["labels"], result["counts"]),
    ]
    return _paragraph(sentences, result)


def _paragraph(sentences: list[str], result: StudyFacts) -> tuple[str, list[str]]:
    meaning = (
        "the label that the sample gives"
        if result["sample"]
        else "a statistical guess at the labels of the training data"
    )
    # A column's name may hold a line break, and the file is known as ours only while it is one line.
    text = " ".join(f"{' '.join(sentences)} Here, {result['task']} is {meaning}, not anyone's identity.".split())
    return text, cited_in(text)


def _opening(aim: str, authors: int, result: StudyFacts, by: str | None = None) -> str:
    named = [lang for lang in result["languages"] if lang != UNKNOWN_LANGUAGE]
    return (
        f"We estimated {aim} {plural(authors, 'author')}"
        + (f" (language: {', '.join(named)})" if named else "")
        + (f", grouped by {by}," if by else "")
        + f" with gender-profiler {__version__} and its {result['model']} model."
    )


def _about_the_input(result: StudyFacts, profiler: Profiler) -> Iterator[str]:
    yield from _about_the_model(result, profiler)
    # Without the hints at options, which are for the user and not for their reader.
    counts = [
        f"{kind.partition(' (see')[0].replace(' left out', '').lower()} ({count:,})"
        for kind, count in result["left_out"].items()
    ]
    if counts:
        yield f"We left out {'; '.join(counts)}."


def _about_the_model(result: StudyFacts, profiler: Profiler) -> Iterator[str]:
    if not profiler.is_users_own:
        yield _BUILT_IN
        yield from (f"Its text model ({lang}) was trained on {_SOURCES[lang]}." for lang in result["languages"])
        return
    # The run's own figure, which after `tune` leaves out the searched authors. `models/` alone does not have it.
    scores = read_json(profiler.run / METRICS).get("languages", {}) if profiler.run else {}
    for lang, training in profiler.training.items():
        if lang in result["languages"]:
            where = f" ({lang})" if len(profiler.languages) > 1 else ""
            yield f"It was trained on {plural(len(training.reference.whole_rows), 'labelled author')}{where}."
            if lang in scores and (accuracy := scores[lang]["accuracy_answered"]["text"]) is not None:
                yield f"Its cross-validated accuracy from text was {accuracy:.0%}, among the authors whom it answered."
            if HEAD_START in profiler.languages[lang].text_heads[0]:
                yield "It also weighed the score of the toolkit's built-in model, which was trained on other corpora."


def _without_labels(result: PrevalenceResult) -> Iterator[str]:
    everyone, methods = result["overall"], {group["method"] for group in (result["overall"], *result["groups"])}
    if everyone["in_training"]:
        yield f"The training data held {everyone['in_training']:,} of these authors, counted with their label there."
    if "adjusted count" in methods:
        yield _ADJUSTED_COUNT.format(task=result["task"])
    if "adjusted count and mean probability" in methods:
        yield _SPANNED
    if everyone["undetermined"]:
        allowance = ", and the intervals allow for any label there" if methods - {None} else ""
        yield f"{plural(everyone['undetermined'], 'author')} had no usable text{allowance}."
