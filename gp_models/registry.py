"""Model name -> its parts, as import strings, and the settings in which it differs from their defaults."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Model:
    about: str
    extractor: str
    head: str
    settings: dict[str, Any] = field(default_factory=dict)


_TEXT = "gp_models.text.extract:TextExtractor"
_NETWORK = "gp_models.text.multiview:MultiviewClassifier"

MODELS = {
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
            "final": "best_fold",
        },
    ),
}
DEFAULT_MODEL = DEFAULT_TUNED_MODEL = "multiview"
