"""How far a compressed table may expand, so that a tiny file cannot fill the memory."""

from dataclasses import dataclass
from typing import Self

from upath import UPath

from gp_models.errors import InputError

# Real tables shrink to between a half and a twentieth, and take several bytes for each row.
_BYTES_PER_BYTE, _ROWS_PER_BYTE = 200, 10
_BYTES_ALWAYS_READ, _ROWS_ALWAYS_READ = 64_000_000, 250_000


@dataclass(frozen=True)
class ExpansionLimit:
    path: UPath
    file_size: int

    @classmethod
    def of(cls, path: UPath) -> Self:
        return cls(path, path.stat().st_size)

    @property
    def most_bytes(self) -> int:
        return max(_BYTES_ALWAYS_READ, _BYTES_PER_BYTE * self.file_size)

    def check_bytes(self, count: int) -> None:
        self._check(count, self.most_bytes, "bytes")

    def check_rows(self, count: int, unit: str) -> None:
        self._check(count, max(_ROWS_ALWAYS_READ, _ROWS_PER_BYTE * self.file_size), unit)

    def _check(self, count: int, most: int, unit: str) -> None:
        if count > most:
            raise InputError(
                f"{self.path} has {self.file_size:,} bytes but expands to more than {most:,} {unit}, which is the "
                "limit for its size. If it is meant to repeat itself so much, save it as a plain .csv or .jsonl."
            )
