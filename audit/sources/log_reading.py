"""Reading one log or export, of which the store may already hold most."""

import os
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain, islice
from zlib import crc32

from msgspec import Raw, Struct, msgpack

import audit
from audit.pricing.price_list import PriceList
from audit.sources.log_chunks import Chunk, decode_spawn, read_chunk
from audit.sources.row_formats import HEADER_WORD
from audit.store.database import Row, Store
from common.file_marks import Mark, has_only_grown, mark_at, stamp_of
from common.files import reading
from common.row_batches import is_plain_json_lines, json_batches_in, row_batches
from common.version import VERSION

_BATCHES_TO_A_CHUNK = 16  # half a megabyte, whose rows are still in the processor's cache when they are packed

_decode_chunk = msgpack.Decoder(Chunk).decode


class _StoredChunk(Struct, array_like=True):
    basis: int  # of the code and the prices, since runs are stored with their costs
    previous: Mark | None  # so that the chunks of two commands cannot be mixed
    mark: Mark
    chunk: Raw


class LogReader:
    def __init__(self, store: Store, prices: PriceList) -> None:
        self._store = store
        self._prices = prices
        self._basis = _basis(prices)

    def chunks(self, path: str) -> list[Chunk]:
        if not is_plain_json_lines(path):
            return list(self._parsed(row_batches(path, HEADER_WORD, decode_spawn), 0, path))
        stamp = stamp_of(path)
        marks, chunks = self._stored(path)
        if marks and marks[-1].stamp == stamp:
            return chunks
        # The last chunk is read again: it may end in half a line, and a log should not gather small chunks.
        kept = len(marks) - 1 if marks and has_only_grown(path, stamp, marks[-1]) else 0
        del marks[kept:], chunks[kept:]
        with reading(path) as file:
            file.seek(marks[-1].offset if marks else 0)
            batches = json_batches_in(file, decode_spawn)
            for chunk in self._parsed(batches, sum(chunk.lines for chunk in chunks), path):
                chunks.append(chunk)
                if self._store.is_kept:
                    marks.append(mark_at(path, stamp, file.tell()))
        if marks:
            self._keep(path, marks, chunks, kept)
        return chunks

    def _parsed(self, batches: Iterator[list[object]], line: int, path: str) -> Iterator[Chunk]:
        while True:
            items = chain.from_iterable(islice(batches, _BATCHES_TO_A_CHUNK))
            chunk = read_chunk(items, line, path, self._prices)
            if not chunk.lines:
                return
            yield chunk
            line += chunk.lines

    def _stored(self, path: str) -> tuple[list[Mark], list[Chunk]]:
        marks: list[Mark] = []
        chunks: list[Chunk] = []
        for _, stored in self._store.read("log_chunks", _StoredChunk, path):
            if stored.basis != self._basis or stored.previous != (marks[-1] if marks else None):
                return [], []
            marks.append(stored.mark)
            chunks.append(_decode_chunk(stored.chunk))
        return ([], []) if self._store.problem else (marks, chunks)

    def _keep(self, path: str, marks: list[Mark], chunks: list[Chunk], kept: int) -> None:
        """Unlike a transcript, a log that is gone was removed on purpose, and its chunks go too."""

        def row(number: int) -> Row:
            previous = marks[number - 1] if number else None
            stored = _StoredChunk(self._basis, previous, marks[number], Raw(msgpack.encode(chunks[number])))
            return path, number, msgpack.encode(stored)

        gone = {name: 0 for name in self._store.names("log_chunks") if not os.path.exists(name)}
        self._store.write({"log_chunks": map(row, range(kept, len(marks)))}, dropping_logs=gone | {path: kept})


def _basis(prices: PriceList) -> int:
    """Changes whenever the same lines could give another chunk."""
    ours = [os.path.join(folder, name) for folder, _, names in os.walk(audit.__path__[0]) for name in names]
    code = sorted(path for path in ours if path.endswith((".py", ".json")))
    if (published := find_spec("genai_prices")) and published.origin:
        code.append(published.origin)
    return crc32(ascii([VERSION, prices.users, *map(stamp_of, code)]).encode())
