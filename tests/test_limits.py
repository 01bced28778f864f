"""Input past the limits is refused, by a command whose memory and processor time are capped."""

import gzip
import json
import struct
import sys
import zlib

import pytest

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
