import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

TUTORIAL = Path(__file__).parents[1] / "docs/tutorial.md"


def fill_in(file):
    """As its user would. The generated authors of even number are women."""
    table = pd.read_excel(file, dtype=str)
    table["gender"] = ["M" if int(author[1:]) % 2 else "F" for author in table["author"]]
    table.to_excel(file, index=False)


def test_its_commands_run_as_written_and_find_the_true_shares(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for block in re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        done = subprocess.run(["sh", "-ec", block], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        if "gender-profiler sample" in block:
            fill_in(tmp_path / "sample.xlsx")
    for folder, method in ("shares", "adjusted count"), ("shares-labelled", "labelled sample"):
        table = pd.read_csv(tmp_path / folder / "prevalence.csv").query("label == 'female'").set_index("group")
        assert set(table["method"]) == {method}
        for group, truth in ("rail", 0.25), ("schools", 0.6):
            assert truth - 0.25 < table["low"][group] <= truth <= table["high"][group] < truth + 0.25
    assert len(pd.read_excel(tmp_path / "predictions.xlsx")) == 400
