"""What `general` is trained on, and with which settings. docs/general.md says how they were chosen."""

from dataclasses import dataclass

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

# A term is kept only if this many training authors used it, so that none points to a person.
FEWEST_AUTHORS = 25
# Of each author. A few very long ones would otherwise take much of the time.
MOST_CHARACTERS = 16_000
SEED = 0
# What researchers remove from a corpus: scikit-learn's list, and words that other usual lists add to it.
_MORE_STOP_WORDS = (
    "just does doing having theirs really quite using used make various unless regarding aren cant couldn didn doesn "
    "dont didnt doesnt hadn hasn haven isnt mightn mustn needn shan shouldn thats wasn weren wont wouldn youre "
    "para como pero este esta esto estos estas estoy estamos están estaba estar porque entre cuando sobre también "
    "hasta donde quien desde todo todos durante contra otro otra otros otras ellos ellas ella ante antes algo algunos "
    "algunas unos tanto mucho muchos nada cual poco nosotros nosotras nuestro nuestra nuestros nuestras esos esas "
    "hemos había somos eres eran fueron será sería sido tengo tiene tenemos tienen tenía"
)
STOP_WORDS = (*sorted(ENGLISH_STOP_WORDS), *_MORE_STOP_WORDS.split())


@dataclass(frozen=True)
class Source:
    """A corpus. `path` is within `GP_DATA`. Each author counts `weight` times, and has this many shortened `copies`."""

    name: str
    path: str
    genre: str
    citation: str
    terms: str
    weight: float = 1
    copies: int = 3


@dataclass(frozen=True)
class Member:
    """A ridge regression on one type of n-gram. `share` is its weight in the model's score, before normalising.

    A term is scaled by a power of its inverse document frequency, and by one of its absolute log-odds between the
    labels, with `smoothing` authors added to each. With `topics`, the regression is on so many latent dimensions.
    """

    penalty: float
    idf_power: float
    contrast_power: float = 0
    smoothing: float = 30
    topics: int = 0
    share: float = 1


@dataclass(frozen=True)
class Block:
    """One type of n-gram. `members` go by the names of `ngram`'s members, whose places they take."""

    features: str
    most_terms: int
    members: dict[str, Member]


@dataclass(frozen=True)
class Language:
    """`first_person` is a pattern that marks a sentence about its writer, if pronouns do that in this language."""

    code: str
    name: str
    sources: tuple[Source, ...]
    blocks: tuple[Block, ...]
    first_person: str | None = None


_ENGLISH_MEMBERS = {
    "tfidf": Member(penalty=4, idf_power=1.5),
    "contrast": Member(penalty=10, idf_power=0.75, contrast_power=0.75),
}
_TOPICS = Member(penalty=18, idf_power=1.25, topics=150, share=3)
_SPANISH_MEMBERS = {"contrast": Member(penalty=12, idf_power=0.75, contrast_power=1.25, smoothing=20)}

ENGLISH = Language(
    "en",
    "English",
    (
        Source(
            "blogs",
            "corpora/blogs.jsonl",
            "Blog posts",
            "Blog Authorship Corpus: Schler, Koppel, Argamon and Pennebaker 2006",
            "Non-commercial research, with that citation",
            copies=1,
        ),
        Source(
            "persuasion",
            "corpora/persuasion.jsonl",
            "Chats about a donation",
            "Persuasion for Good: Wang et al. 2019",
            "Apache 2.0",
            weight=2,
        ),
        Source(
            "casino", "tables/casino.jsonl", "Negotiation chats", "CaSiNo: Chawla et al. 2021", "CC BY 4.0", weight=2
        ),
    ),
    (
        Block("token:1", 30_000, _ENGLISH_MEMBERS | {"centroid": _TOPICS}),
        Block("token:2", 50_000, _ENGLISH_MEMBERS),
        Block("lower:4-5", 46_000, _ENGLISH_MEMBERS),
    ),
    first_person=r"\b(i|im|me|my)\b",
)
SPANISH = Language(
    "es",
    "Spanish",
    (
        Source(
            "cowsl2h",
            "corpora/cowsl2h.jsonl",
            "Learners' essays",
            "COWS-L2H: University of California, Davis",
            "Apache 2.0",
        ),
        Source("parlamint-es", "corpora/parlamint-es.jsonl", "Speeches in parliament", "ParlaMint-ES", "CC BY 4.0"),
    ),
    tuple(Block(features, 30_000, _SPANISH_MEMBERS) for features in ("token:1", "token:2", "lower:4-5")),
)
LANGUAGES = ENGLISH, SPANISH
