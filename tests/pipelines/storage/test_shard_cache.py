import pyarrow as pa
import pytest

from pipelines.storage.shard_cache import ShardCache


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GP_CACHE", str(tmp_path))


def batches(count, then=None):
    for start in range(0, count, 10):
        yield pa.table({"key": [f"k{row}" for row in range(start, start + 10)], "value": range(start, start + 10)})
    if then:
        raise then


def test_an_interrupted_run_keeps_every_finished_row_in_few_files(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        ShardCache("rows", 1).add(batches(5000, then=KeyboardInterrupt))
    cache = ShardCache("rows", 1)
    assert [cache[f"k{row}"]["value"] for row in range(0, 5000, 7)] == list(range(0, 5000, 7))
    assert "k4999" in cache
    assert "k0" not in ShardCache("rows", 2)
    assert len(list(tmp_path.rglob("*.parquet"))) < 40


def test_the_rows_of_a_damaged_shard_count_as_missing(tmp_path):
    ShardCache("rows").add(batches(20))
    next(tmp_path.rglob("*.parquet")).write_bytes(b"PAR1 cut")
    assert sum(f"k{row}" in ShardCache("rows") for row in range(20)) == 10
