"""A seeded corpus in PAN 2018's layout. Each label leans, by a coin toss, to half of each language's words."""

import io
import random
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from xml.etree import ElementTree

from PIL import Image, ImageOps
from upath import UPath

from gp_models.core.author import FEMALE, MALE, Author
from gp_models.system.files import map_in_threads, write_atomically

WORDS = {
    "en": "today morning rain river train book coffee window garden music city market bridge bread evening "
    "friend road winter letter light school table green quiet early again really maybe with the and near",
    "es": "hoy mañana lluvia río tren libro café ventana jardín música ciudad mercado puente pan tarde "
    "amistad camino invierno carta luz escuela mesa verde calma pronto después también quizá con el y cerca",
    "ar": "اليوم صباح مطر نهر قطار كتاب قهوة نافذة حديقة موسيقى مدينة سوق جسر خبز مساء "
    "صداقة طريق شتاء رسالة ضوء مدرسة طاولة أخضر هدوء باكرا أيضا حقا ربما مع في من قرب",
    "lt": "šiandien rytas lietus upė traukinys knyga kava langas sodas muzika miestas turgus tiltas duona "
    "vakaras draugystė kelias žiema laiškas šviesa mokykla stalas žalia tylu anksti vėl tikrai gal su ir ačiū šalia",
}
_EXTRAS = ("", "", "", "!", " 🙂", " #demo", " @someone", " https://example.org/page")
_POSTS, _POST_WORDS = 8, 9


def generate_authors(lang: str, count: int, seed: int, lean: float = 1.35) -> list[Author]:
    """`lean` is how many times likelier a label's own words are than the others."""
    words = WORDS[lang].split()
    # The same for every seed, so that a model of one corpus suits another.
    female_words = set(random.Random(lang).sample(words, len(words) // 2))
    rng, authors = random.Random(f"{lang}{seed}"), []
    for number in range(count):
        label = (FEMALE, MALE)[number % 2]
        weights = [lean if (word in female_words) == (label == FEMALE) else 1 for word in words]
        posts = (" ".join(rng.choices(words, weights, k=_POST_WORDS)) + rng.choice(_EXTRAS) for _ in range(_POSTS))
        authors.append(Author(f"{lang}-{number:04}", lang, tuple(posts), label=label))
    return authors


def write_corpus(folder: UPath, authors: int, seed: int, labelled: bool) -> None:
    """`authors` per language."""
    files = corpus_files(authors, seed, labelled)
    list(map_in_threads(lambda file: write_atomically(folder / file[0], file[1]), files))


def corpus_files(count: int, seed: int, labelled: bool) -> Iterator[tuple[str, bytes | str]]:
    rng = random.Random(seed)
    for lang in WORDS:
        authors = generate_authors(lang, count, seed)
        if labelled:
            yield f"{lang}/{lang}.txt", "".join(f"{author.id}:::{author.label}\n" for author in authors)
        for author in authors:
            root = ElementTree.Element("author", lang=lang)
            documents = ElementTree.SubElement(root, "documents")
            for post in author.posts:
                ElementTree.SubElement(documents, "document").text = post
            yield f"{lang}/text/{author.id}.xml", ElementTree.tostring(root, "utf-8")
            portraits, scenes = stock_photos()
            for number in range(2):
                shows_face = rng.random() < (0.7 if author.label == FEMALE else 0.1)
                photo = rng.choice(portraits if shows_face else scenes)
                yield f"{lang}/photo/{author.id}/{author.id}.{number}.jpeg", photo


@cache
def stock_photos() -> tuple[list[bytes], list[bytes]]:
    """JPEGs of the portrait that matplotlib ships, and of scikit-learn's two scenes, each also mirrored."""

    def variants(package: str, name: str) -> list[bytes]:
        image = Image.open(str(distribution(package).locate_file(name)))
        image.thumbnail((320, 320))
        buffers = io.BytesIO(), io.BytesIO()
        for variant, buffer in zip((image, ImageOps.mirror(image)), buffers, strict=True):
            variant.save(buffer, "JPEG")
        return [buffer.getvalue() for buffer in buffers]

    scenes = [
        photo
        for name in ("china", "flower")
        for photo in variants("scikit-learn", f"sklearn/datasets/images/{name}.jpg")
    ]
    return variants("matplotlib", "matplotlib/mpl-data/sample_data/grace_hopper.jpg"), scenes
