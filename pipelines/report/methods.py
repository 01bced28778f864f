"""`prevalence`'s result as a paragraph for a paper."""

from typing import Any

from gp_models import __version__
from gp_models.author import UNKNOWN_LANGUAGE
from gp_models.profiler import Profiler

_METHODS = {
    "adjusted count": (
        "Shares were corrected for the classifier's errors by probabilistic adjusted classify and count, with its "
        "error rates taken from held-out training texts of the same lengths. The 95% intervals are for the group's "
        "own share, and include the uncertainty of those rates. They assume that, apart from gender, the group writes "
        "like the training authors, which was tested on its use of the 300 commonest tokens."
    ),
    "adjusted count and mean probability": (
        "Where a group's language differed somewhat from the training authors', its 95% interval spans two estimates: "
        "the classifier's mean probability, and that probability corrected for its held-out error rates "
        "(probabilistic adjusted classify and count). The midpoint is given."
    ),
    "labelled sample": (
        "A simple random sample of {labelled} authors was labelled, and combined with the classifier's probabilities "
        "by prediction-powered inference (PPI++). Those 95% intervals do not rest on the classifier being right."
    ),
}


def methods_paragraph(result: dict[str, Any], profiler: Profiler) -> str:
    everyone, groups = result["overall"], [result["overall"], *result["groups"]]
    sentences = [
        f"We estimated the gender composition of {everyone['authors']:,} authors"
        + ("" if result["languages"] == [UNKNOWN_LANGUAGE] else f" (language: {', '.join(result['languages'])})")
        + (f", grouped by {result['by']}," if result["by"] else "")
        + f" with gender-profiler {__version__} and its {profiler.recipe.name} model."
    ]
    for lang, model in profiler.languages.items():
        if model.level and lang in result["languages"]:
            authors, accuracy = model.level.reference.summary()
            where = f" ({lang})" if len(profiler.languages) > 1 else ""
            sentences.append(
                f"It was trained on {authors:,} labelled authors{where}, "
                f"with a cross-validated accuracy of {accuracy:.0%} from text."
            )
    used = {group["method"] for group in groups}
    sentences += [text.format(labelled=everyone["labelled"]) for method, text in _METHODS.items() if method in used]
    if everyone["undetermined"]:
        allowance = ", and the intervals allow for any gender among them" if used - {"labelled sample", None} else ""
        sentences.append(f"{everyone['undetermined']:,} authors had no usable text{allowance}.")
    if withheld := sum(group["status"] == "withheld" for group in result["groups"]):
        sentences.append(
            f"No estimate is given for {withheld} of {len(result['groups'])} group(s), where it would not be valid."
        )
    if len(result["differences"]) > 1:
        sentences.append("The intervals of differences are not adjusted for multiple comparisons.")
    sentences.append("Gender here is a statistical guess at the labels of the training data, not anyone's identity.")
    return " ".join(sentences)
