"""`python -m pipelines.demo.tables` writes the tutorial's two practice files, with generated text."""

import pandas as pd
import typer
from upath import UPath

from pipelines.demo.corpus import generate_authors
from pipelines.storage.destination import Destination
from pipelines.storage.tables import csv_text
from pipelines.storage.user_files import OutputKind
from pipelines.terminal import OverwriteFiles, run_program

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def practice_tables() -> dict[str, pd.DataFrame]:
    """Women are a quarter of the debate on rail, and three fifths of that on schools."""
    known, new = generate_authors("en", 600, 0), generate_authors("en", 600, 1)
    women, men = new[0::2], new[1::2]
    debates = {"rail": women[:50] + men[:150], "schools": women[50:170] + men[150:230]}
    labelled = [(author.id, author.label, post) for author in known for post in author.posts]
    debate = [
        (f"u{author.id[3:]}", name, post)
        for name, authors in debates.items()
        for author in authors
        for post in author.posts
    ]
    return {
        "labelled.csv": pd.DataFrame(labelled, columns=["author", "gender", "text"]),
        "debate.csv": pd.DataFrame(debate, columns=["User ID", "Debate", "Tweet"]),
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
