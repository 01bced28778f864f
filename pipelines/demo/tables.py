"""`python -m pipelines.demo.tables` writes the tutorial's two practice files, with generated text."""

import pandas as pd
import typer
from upath import UPath

from pipelines.demo.corpus import generate_authors
from pipelines.demo.debate import generate_debate
from pipelines.storage.destination import Destination
from pipelines.storage.tables import csv_text
from pipelines.storage.user_files import OutputKind
from pipelines.terminal import OverwriteFiles, run_program

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def practice_tables() -> dict[str, pd.DataFrame]:
    authors = generate_authors("en", 600, 0)
    labelled = [(author.id, author.lang, author.label, post) for author in authors for post in author.posts]
    return {
        "labelled.csv": pd.DataFrame(labelled, columns=["author", "lang", "gender", "text"]),
        "debate.csv": generate_debate(1)[0],
    }


@app.command()
def write_practice_tables(overwrite: OverwriteFiles = False) -> None:
    """Write labelled.csv and debate.csv into the current folder."""
    contents = {name: csv_text(table) for name, table in practice_tables().items()}

    def is_practice_table(file: UPath) -> bool:
        written = file.read_bytes().decode("utf-8-sig", "replace")
        return written.splitlines() == contents[file.name].removeprefix("\ufeff").splitlines()

    kind = OutputKind(
        "demo.tables", is_practice_table, "is not the practice table", elsewhere="Run this in an empty folder"
    )
    Destination(kind, ".", list(contents), [], overwrite).write(contents)


if __name__ == "__main__":
    run_program(app, "python -m pipelines.demo.tables")
