"""Which text encoder is meant, and where its files are."""

from dataclasses import dataclass
from typing import Self

from gp_models.errors import InputError
from gp_models.pretrained.weights import Weights, locate, weights_folder, weights_hash
from gp_models.system.files import PathLike, as_path

FILES = ("config.json", "tokenizer.json", "model.safetensors")
_ENGLISH, _MULTILINGUAL = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
# The commit, and the SHA-256 of each of the files. Both encoders are under the MIT licence.
_PINNED = {
    _ENGLISH: (
        "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9",
        "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
        "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
    ),
    _MULTILINGUAL: (
        "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
        "d66ed8cd4f2a93b358c245e50736fa389ed4f35c0bae7aad0b32abb20c62b579",
        "a898ea75433890f6610f4e470b8ebeb0c21dce5c8dd61f892eb09eb5919d2e2c",
        "6fd4797bc397c3b8b55d6bb5740366b57e6a3ce91c04c77f22aafc0c128e6feb",
    ),
}


@dataclass(frozen=True)
class EncoderSettings:
    """`name` is a repository on the model hub, a folder, or a folder's name within the folder of weights."""

    name: str
    layers: int

    @classmethod
    def of(cls, name: str, layers: int, lang: str) -> Self:
        """Saved models hold "auto", so what it stands for is part of their format."""
        return cls((_ENGLISH if lang == "en" else _MULTILINGUAL) if name == "auto" else name, layers)

    @property
    def licence(self) -> str:
        return f"{self.name}: {'MIT' if self.name in _PINNED else 'see its own terms'}"

    def locate(self, weights: PathLike | None) -> list[str]:
        """Local paths of the `FILES`."""
        folder, subfolder = weights_folder(weights), self.name.rstrip("/").rpartition("/")[2]
        revision, *hashes = _PINNED.get(self.name, [None] * 4)
        if as_path(self.name).is_dir():
            folder, subfolder = str(as_path(self.name)), ""
        if not subfolder or (folder and (as_path(folder) / subfolder).is_dir()):
            for file in FILES:
                if not (path := as_path(str(folder)) / subfolder / file).is_file():
                    raise InputError(f"There is no {path}. An encoder's folder holds {', '.join(FILES)}.")
        elif self.name.count("/") != 1 or self.name[0] in "./~":
            raise InputError(
                f"There is no encoder {self.name}. Name a repository on the model hub or a folder, or pass "
                f"`weights=` with the folder that holds {subfolder}/."
            )
        otherwise = "choose the model ngram, which needs no download"
        return [
            locate(Weights(file, self.licence, self.name, sha256, otherwise, subfolder, revision), folder)
            for file, sha256 in zip(FILES, hashes, strict=True)
        ]

    def identity(self, weights: PathLike | None) -> str:
        """A hash of the files, by which a model refuses any encoder but the one that it was trained with."""
        return "-".join(weights_hash(file)[:16] for file in self.locate(weights))
