"""`general`, the built-in model. `python -m scripts.build_general` writes its files. See docs/general.md."""

from pathlib import Path

# Laid out as a run folder, so `load_profiler` opens it.
FOLDER = Path(__file__).parent
