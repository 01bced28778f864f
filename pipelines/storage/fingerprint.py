"""Hashes that name stored work, so that other data, settings or code never reuse it."""

import hashlib
import importlib.resources
import json
from functools import cache
from pathlib import Path
from typing import Any


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()[:20]


@cache
def code_hash(package: str) -> str:
    files = sorted(Path(str(importlib.resources.files(package))).rglob("*"))
    contents = (file.read_bytes() for file in files if file.suffix in (".py", ".safetensors"))
    return hashlib.sha256(b"".join(contents)).hexdigest()
