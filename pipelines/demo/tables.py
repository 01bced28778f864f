"""`python -m pipelines.demo.tables` writes the tutorial's two practice files, with generated text."""

import sys
from pathlib import Path

import pandas as pd

from pipelines.demo.corpus import generate_authors


def practice_tables() -> dict[str, pd.DataFrame]:
    """Women are a quarter of the debate on rail, and three fifths of that on schools."""
    known, new = generate_authors("en", 600, 0), generate_authors("en", 600, 1)
    women, men = new[0::2], new[1::2]
    debates = {"rail": women[:50] + men[:150], "schools": women[50:170] + men[150:230]}
    labelled = [(each.id, each.label, post) for each in known for post in each.posts]
    debate = [(f"u{each.id[3:]}", name, post) for name, own in debates.items() for each in own for post in each.posts]
    return {
        "labelled.csv": pd.DataFrame(labelled, columns=["author", "gender", "text"]),
        "debate.csv": pd.DataFrame(debate, columns=["User ID", "Debate", "Tweet"]),
    }


if __name__ == "__main__":
    tables = practice_tables()
    if taken := [name for name in tables if Path(name).exists()]:
        sys.exit(f"{taken[0]} exists already. Run this in an empty folder.")
    for name, table in tables.items():
        table.to_csv(name, index=False)
