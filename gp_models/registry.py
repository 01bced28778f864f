"""Model name -> its parts, as import strings, and the settings in which it differs from their defaults."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Model:
    """A `quick` model fits in seconds on a CPU. A `stacked` one is several models, which take all cores together.

    `copies` is the number of shortened texts that it is calibrated on. `space` is its default in `tune`.
    `reveals` goes on its card.
    """

    about: str
    extractor: str
    head: str
    settings: dict[str, Any] = field(default_factory=dict)
    quick: bool = False
    stacked: bool = False
    copies: int = 6000
    space: str = "default"
    reveals: str = "characters and words of the training text, though none that only one author used"


_TEXT = "gp_models.text.features.extract:TextExtractor"
_NETWORK = "gp_models.text.network.view:MultiviewClassifier"
_TERMS = "terms of the training text, some of which only one author may have used"
_ROWS = "every training author's terms and label. Share it only as you would share the corpus"


def _classic(about: str, head: str, reveals: str = _TERMS, **settings: Any) -> Model:
    parts = "gp_models.text.features.extract:NgramExtractor", f"gp_models.text.classic.heads:{head}"
    return Model(about, *parts, {"keep_labels": True, **settings}, quick=True, space="classic", reveals=reveals)


MODELS = {
    "ngram": Model(
        "A stack of linear models on word and character n-grams.",
        "gp_models.text.features.extract:PostNgramExtractor",
        "gp_models.text.linear.view:NgramHead",
        quick=True,
        stacked=True,
        space="ngram",
    ),
    "ensemble": Model(
        "A stack of linear models on word and character n-grams, and on a pretrained encoder's view of the posts.",
        "gp_models.text.encoder.view:EnsembleExtractor",
        "gp_models.text.encoder.view:EnsembleHead",
        quick=True,
        stacked=True,
        copies=1500,
        space="ngram",
    ),
    "multiview": Model(
        "A network with a character CNN, a word CNN and a TF-IDF branch, with the best settings that we found.",
        _TEXT,
        _NETWORK,
        {"features": "token:1+char:3-4", "lowercase_tokens": True, "keep_hashtags": True, "mark_post_ends": True},
    ),
    "martinc2018": Model(
        "The system of Martinc, Škrlj and Pollak (PAN 2018): their network, face vote and fusion rule.",
        _TEXT,
        _NETWORK,
        {
            "reverse_arabic": True,
            "char_size": 200,
            "word_windows": (3, 4, 5, 10, 30, 50),
            "word_size": 300,
            "min_word_share": 0.3,
            "max_word_share": 0.7,
            "max_words": None,
            "pad": True,
            "tfidf_min_authors": 10,
            "tfidf_max_share": 0.8,
            "tfidf_max_terms": None,
            "tfidf_words_only": True,
            "idf_power": 1,
            "tfidf_units": 128,
            "tfidf_init_scale": 1,
            "learning_rate": 0.0008,
            "convolution_rate": 1,
            "tfidf_rate": 1,
            "batch_size": 16,
            "holdout": 0.1,
            "epochs": 1,
            "min_steps": 30,
            "tie": "male",
            "fusion": "rule",
            "keep_labels": True,
            "final": "best_fold",
        },
        space="martinc2018",
    ),
    "nb": _classic("Naive Bayes with a normal distribution per n-gram.", "NbHead"),
    "nbm": _classic("Multinomial naive Bayes on n-grams.", "NbmHead"),
    "svm": _classic("A linear support vector machine on n-grams.", "SvmHead"),
    "ibk": _classic("Nearest neighbours on n-grams, with k chosen by leave-one-out.", "IbkHead", _ROWS),
    "kstar": _classic("The K* instance-based learner on n-grams.", "KStarHead", _ROWS),
    "briediene2017": _classic(
        "The winner of Briedienė and Kapočiūtė-Dzikienė (2017): multinomial naive Bayes on character 1- to 5-grams.",
        "NbmHead",
        features="char:1-5",
    ),
}
DEFAULT_MODEL, DEFAULT_TUNED_MODEL = "ngram", "multiview"
