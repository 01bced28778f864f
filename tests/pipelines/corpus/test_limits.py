"""Input past the limits is refused, by a command whose memory and processor time are capped."""

import gzip
import io
import json
import struct
import sys
import zlib
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table

from gp_models import InputError
from pipelines import read_corpus
from tests.helpers import run_cli

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")

AUTHOR = '<author lang="en"><document>{}</document></author>'
LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))


def capped(*arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return run_cli(*arguments, preexec_fn=cap)


TABLES = {
    # 3 GB on one line, in a file of 3 MB.
    "line.csv.gz": lambda: gzip.compress(b"text\n") + gzip.compress(b"a" * 10**7) * 300,
    "author.csv.gz": lambda: (
        gzip.compress(b"author,text\n") + gzip.compress((b"a," + b"b" * 999 + b"\n") * 10**4) * 300
    ),
    "cell.csv": lambda: b'text\n"' + b"word\n" * 1_100_000 + b'"',
    "lists.json": lambda: b"[" * 10**6,
    "objects.jsonl": lambda: b'{"a":' * 200 + b"1" + b"}" * 200,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_past_a_limit_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(TABLES[name]())
    done = capped("check", tmp_path / name)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "which is the limit" in done.stderr


def repeated(value, count):
    return pa.DictionaryArray.from_arrays(np.zeros(count, "int32"), [value])


def parquet_of(columns, **options):
    write_table(pa.table(columns), file := io.BytesIO(), compression="zstd", store_schema=False, **options)
    return file.getvalue()


def workbook_of_size(size):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * size)
    return file.getvalue()


LONG = "a" * 500_000
EXPANDING = {
    "repeats.parquet": lambda: parquet_of({"text": repeated(LONG, 200)}),
    "other-column.parquet": lambda: parquet_of(
        {"text": ["a"] * 200, "user": pa.StructArray.from_arrays([repeated(LONG, 200)], ["bio"])}
    ),
    "list.parquet": lambda: parquet_of({"text": pa.ListArray.from_arrays([0, 200], repeated(LONG, 200))}),
    "prefixes.parquet": lambda: parquet_of(
        {"text": [LONG] * 130}, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    ),
    "cell.parquet": lambda: parquet_of({"text": [LONG * 130]}),
    "rows.parquet": lambda: parquet_of({"text": repeated("a", 300_000)}),
    "rows.csv.gz": lambda: gzip.compress(b"text\n" + b"a\n" * 300_000),
    "spaces.json.gz": lambda: gzip.compress(b" " * 10**6) * 65,
    "strings.xlsx": lambda: workbook_of_size(65 * 10**6),
}


@pytest.mark.parametrize("name", EXPANDING)
def test_a_tiny_file_that_expands_hugely_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(EXPANDING[name]())
    with pytest.raises(InputError, match="which is the limit for its size"):
        read_corpus(tmp_path / name)


def test_a_parquet_file_is_refused_before_its_repeats_are_in_memory(tmp_path):
    (file := tmp_path / "a.parquet").write_bytes(parquet_of({"text": repeated(LONG * 2, 2000)}))
    done = capped("check", file)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr


def test_a_temporary_folder_without_room_is_explained(tmp_path):
    import resource

    (file := tmp_path / "a.csv").write_text("author,text\n" + "".join(f"{row},{'a' * 1000}\n" for row in range(6000)))
    # Writing fails past this size, as on a full disk.
    done = run_cli("check", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    assert "set TMPDIR" in done.stderr


def png_of(width, height):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(own) - 4) + own + struct.pack(">I", zlib.crc32(own)) for own in chunks
    )


def test_xml_and_photos_past_a_limit_are_listed_and_no_entity_is_expanded(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    (photos := tmp_path / "en/photo/good").mkdir(parents=True)
    files = {
        "good": AUTHOR.format("hello"),
        "deep": AUTHOR.format("<document>a" * 100_000 + "</document>" * 100_000),
        "laughs": f'<!DOCTYPE author [<!ENTITY e0 "ha">{LAUGHS}]>' + AUTHOR.format("&e12;"),
        "outside": f'<!DOCTYPE author [<!ENTITY e SYSTEM "{secret.as_uri()}">]>' + AUTHOR.format("&e;"),
    }
    for name, content in files.items():
        (tmp_path / f"en/{name}.xml").write_text(content)
    (photos / "wide.png").write_bytes(png_of(60_000, 60_000))
    for huge in (photos / "heavy.jpg", tmp_path / "en/huge.xml"):
        with huge.open("wb") as file:
            file.truncate(5 << 30)
    done = capped("check", tmp_path / "en", "--json")
    assert json.loads(done.stdout)["posts"] == 1, done.stderr
    for reason in (
        "deep.xml: it is nested",
        "laughs.xml: it has a DOCTYPE",
        "outside.xml: it has a DOCTYPE",
        "64 MB",
        "120 megapixels",
        "200 MB",
    ):
        assert reason in done.stdout
