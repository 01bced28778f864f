"""`faces`: a row per photo."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypedDict

import pandas as pd
import pyarrow as pa

from gp_models.errors import InputError
from gp_models.system.files import PathLike, batched, files_under, reachable, valid_text
from pipelines.compute.options import ComputeOptions
from pipelines.compute.runtime import Runtime
from pipelines.reporter import Reporter, uses_reporter
from pipelines.stages.photos import analyzed_photos, photo_digests
from pipelines.storage.destination import TableDestination
from pipelines.storage.earlier_outputs import FACE_TABLE

_FACES_SCHEMA = pa.schema(
    {"photo": pa.string(), "status": pa.string()}
    | dict.fromkeys(("faces", "female", "male"), pa.int64())
    | {
        "boxes": pa.list_(pa.list_(pa.float64())),
        "scores": pa.list_(pa.float64()),
        "p_female": pa.list_(pa.float64()),
    }
)


class FacesResult(TypedDict):
    faces: int
    female: int
    male: int
    photos: int
    detector: str
    output: str
    problems: list[str]


@uses_reporter
def faces(
    folder: PathLike, output: PathLike, *, overwrite: bool = False, reporter: Reporter | None = None, **options: Any
) -> FacesResult:
    """Write a row for each file below a folder, and return the counts. `options` are those of `ComputeOptions`."""
    root = reachable(folder)
    destination = TableDestination(FACE_TABLE, output, [root], overwrite)
    files = [file for file in files_under(root) if file != destination.path] if root.is_dir() else []
    if not files:
        raise InputError(f"There are no photos in {root}. Name a folder that holds some, at any depth.")
    with Runtime(ComputeOptions(**options)) as runtime:
        results, counts = analyzed_photos(photo_digests(map(str, files), runtime), runtime), Counter[str]()

    def rows() -> Iterator[dict[str, Any]]:
        for file in files:
            result = results[str(file)]
            found = {"faces": len(result.faces), "female": result.female, "male": result.male}
            counts.update(found)
            yield {
                "photo": valid_text("/".join(file.parts[len(root.parts) :])),
                "status": result.status,
                **found,
                "boxes": [face.box for face in result.faces],
                "scores": [face.score for face in result.faces],
                "p_female": [face.p_female for face in result.faces],
            }

    destination.write_batches(map(pd.DataFrame, batched(rows(), 2000)), _FACES_SCHEMA)
    return {
        "faces": counts["faces"],
        "female": counts["female"],
        "male": counts["male"],
        "photos": len(files),
        "detector": results.settings.detector,
        "output": str(destination.path),
        "problems": results.report_problems(),
    }
