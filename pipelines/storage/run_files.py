"""The names of a run's files, and its record of them."""

import json
import re
from typing import Any

from upath import UPath

from gp_models.system.files import files_under
from gp_models.system.layout import MANIFEST, MODELS

METRICS, PREDICTIONS, REPORT = "metrics.json", "predictions.csv", "report.html"
RESULTS, TRAINING_HASHES = "results.csv", "training-hashes.safetensors"
RECORD, WORK, MODEL_MANIFEST = "run.json", ".unfinished-run", f"{MODELS}/{MANIFEST}"

_FIXED_NAMES = (METRICS, PREDICTIONS, REPORT, RESULTS, TRAINING_HASHES, RECORD, MODEL_MANIFEST)
# A language as `safe_name` spells it, and as a plain code.
_ANY_LANGUAGE, _LANGUAGE_CODE = r"[^./\\:\x00][^/\\:\x00]*", "[a-z]{2,3}"


def _is_run_name(name: str, lang: str) -> bool:
    # Format 2 calls the stack's file second-level.
    by_language = rf"{MODELS}/{lang}/(README\.md|(head-\d+|stack|second-level)\.safetensors)|charts/{lang}-\d+\.png"
    return name in _FIXED_NAMES or bool(re.fullmatch(by_language, name))


def run_file_names(listed: Any) -> list[str]:
    """The listed names that a run could have written. The list comes from a file, so it is not trusted."""
    names = listed if isinstance(listed, list) else []
    return [name for name in names if isinstance(name, str) and _is_run_name(name, _ANY_LANGUAGE)]


def names_at_risk(folder: UPath) -> list[str]:
    """The names in a folder that a run may write, as far as that is known before it has its results."""
    found = (file.relative_to(folder).as_posix() for part in (MODELS, "charts") for file in files_under(folder / part))
    return sorted({*_FIXED_NAMES, *(name for name in found if _is_run_name(name, _LANGUAGE_CODE))})


def recorded_names(folder: UPath) -> list[str]:
    """The files of the run in a folder, with the record itself."""
    record = read_json(folder / RECORD)
    return [*run_file_names(record["files"]), RECORD] if record.keys() >= {"fingerprint", "files"} else []


def is_run_file(file: UPath) -> bool:
    return file.name in _FIXED_NAMES and file.name in recorded_names(file.parent)


def read_json(file: UPath) -> dict[str, Any]:
    try:
        content = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
