"""`prevalence`'s result as a paragraph for a paper."""

from collections.abc import Iterator

from gp_models.core.author import UNKNOWN_LANGUAGE
from gp_models.general.built_in import BuiltInProfiler
from gp_models.profiler import Profiler
from gp_models.registry import HEAD_START
from gp_models.version import __version__
from pipelines.reporter import plural
from pipelines.shares.results import PrevalenceResult

_ADJUSTED_COUNT = (
    "Shares were corrected for the classifier's errors by probabilistic adjusted classify and count, with its "
    "error rates taken from held-out training texts of the same lengths. Longer texts were scored in pieces. The 95% "
    "intervals are for the share among these very authors, and include the uncertainty of those rates. They assume "
    "that, apart from {task}, the authors write like the training authors, which was tested on their use of the 300 "
    "commonest words and signs, and on the spread of their scores."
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


def methods_paragraph(result: PrevalenceResult, profiler: Profiler) -> str:
    sentences = [
        *_about_the_model(result, profiler),
        *(_with_sample(result, sample) if (sample := result["sample"]) else _without_labels(result)),
    ]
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
    sentences.append(
        f"Here, {result['task']} is a statistical guess at the labels of the training data, not anyone's identity."
    )
    # A column's name may hold a line break, and the file is known as ours only while it is one line.
    return " ".join(" ".join(sentences).split())


def _about_the_model(result: PrevalenceResult, profiler: Profiler) -> Iterator[str]:
    named = [lang for lang in result["languages"] if lang != UNKNOWN_LANGUAGE]
    yield (
        f"We estimated the {result['task']} composition of {plural(result['overall']['authors'], 'author')}"
        + (f" (language: {', '.join(named)})" if named else "")
        + (f", grouped by {result['by']}," if result["by"] else "")
        + f" with gender-profiler {__version__} and its {profiler.name} model."
    )
    if isinstance(profiler, BuiltInProfiler):
        yield _BUILT_IN
        yield from (f"Its text model ({lang}) was trained on {_SOURCES[lang]}." for lang in named)
        return
    for lang, training in profiler.training.items():
        if lang in result["languages"]:
            reference, where = training.reference, f" ({lang})" if len(profiler.languages) > 1 else ""
            yield (
                f"It was trained on {plural(len(reference.whole_rows), 'labelled author')}{where}, "
                f"with a cross-validated accuracy of {reference.accuracy:.0%} from text."
            )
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


def _with_sample(result: PrevalenceResult, sample: dict[str, int]) -> Iterator[str]:
    everyone = result["overall"]
    reached = sample["labelled"] + sample["skipped"] + sample["unknown"]
    # The overall estimate is withheld wherever the sample does not look like one draw from all authors.
    is_random = everyone["status"] != "withheld"
    kind = "simple random sample" if is_random else "sample"
    if reached == sample["labelled"]:
        yield f"A {kind} of {plural(reached, 'author')} was labelled."
    else:
        yield (
            f"Of a {kind} of {plural(reached, 'author')}, we labelled {sample['labelled']:,}, skipped "
            f"{sample['skipped']:,} and coded {sample['unknown']:,} as unknown. The intervals allow any label for "
            "the skipped and unknown, while the estimates take them to be like the labelled."
        )
    if not is_random and any(group["shares"] for group in result["groups"]):
        yield "Each group's estimate assumes that its sampled authors were drawn at random from that group."
    if sample["not_reached"]:
        yield f"Coding stopped before the last {plural(sample['not_reached'], 'author')} drawn, in random order."
    yield (
        "The labels were combined with the classifier's probabilities by prediction-powered inference (PPI++), so "
        "the 95% intervals do not rest on the classifier being right."
    )
    if everyone["in_training"]:
        yield (
            f"For the {plural(everyone['in_training'], 'author')} who trained it, cross-validated probabilities were "
            "used, and the classifier was discounted as far as it had learned from the sample."
        )
    if everyone["undetermined"]:
        yield f"{plural(everyone['undetermined'], 'author')} had no usable text."
