"""Reading one log or export, of which the store may already have worked out most."""

import io
import os
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain, count, islice
from zlib import crc32

from msgspec import msgpack

import audit
import claude_code
from audit.history import PricedRun, SpawnKey
from audit.pricing.price_list import PriceList
from audit.sources.forgotten import Forgotten
from audit.sources.log_chunks import Chunk, decode_spawn, read_chunk
from audit.sources.row_formats import CSV_LAYOUT
from audit.store.database import Store
from audit.store.places import display_name
from audit.store.records import DerivedRecord
from common.files import reading, stamp_of
from common.lines import line_blocks
from common.row_batches import is_plain_json_lines, json_batches_in, row_batches
from common.version import VERSION

_CHUNK_BYTES = 1 << 19  # whose rows are still in the processor's cache when they are packed
_BATCHES_TO_A_CHUNK = 16
_CHUNKS = "log chunks"

_decode_chunk = msgpack.Decoder(Chunk).decode


class LogReader:
    def __init__(self, store: Store, prices: PriceList, forgotten: Forgotten) -> None:
        self._store = store
        self._forgotten = forgotten
        self._prices = prices
        self._basis = _basis(prices)

    def chunks(self, path: str, rescued: bytes | None = None) -> list[Chunk]:
        """Of the file, or of rows that were `rescued` from it."""
        if rescued is not None:
            return list(self._parsed(json_batches_in(io.BytesIO(rescued), decode_spawn), 0, path))
        if not (self._store.path and is_plain_json_lines(path)):
            return list(self._parsed(row_batches(path, CSV_LAYOUT, decode_spawn), 0, path))
        chunks: list[Chunk] = []
        new: list[DerivedRecord] = []
        name, line = display_name(path), 0
        with reading(path) as file:
            for part, block in zip(map(str, count()), line_blocks(file, _CHUNK_BYTES), strict=False):
                fingerprint = crc32(block, self._basis) + (line << 32)
                known = self._store.get(DerivedRecord, [DerivedRecord.id_of(name, _CHUNKS, part)]).values()
                if content := next((record.content for record in known if record.fingerprint == fingerprint), None):
                    chunk = _decode_chunk(content)
                else:
                    items = chain.from_iterable(json_batches_in(io.BytesIO(block), decode_spawn))
                    chunk = read_chunk(items, line, path, self._prices)
                    if not self._holds_what_is_forgotten(chunk):
                        new.append(DerivedRecord(name, _CHUNKS, part, fingerprint, msgpack.encode(chunk)))
                chunks.append(chunk)
                line += chunk.lines
        if new:
            files = self._store.derived_from_files()
            self._store.write(new, [(DerivedRecord, each) for each in files if not os.path.exists(str(files[each]))])
        return chunks

    def _holds_what_is_forgotten(self, chunk: Chunk) -> bool:
        records = chain[SpawnKey | PricedRun](chunk.runs, (spawn for group in chunk.spawns for spawn in group.spawns()))
        sessions = self._forgotten.sessions
        return bool(sessions) and any(record.session_id in sessions for record in records)

    def _parsed(self, batches: Iterator[list[object]], line: int, path: str) -> Iterator[Chunk]:
        while True:
            items = chain.from_iterable(islice(batches, _BATCHES_TO_A_CHUNK))
            chunk = read_chunk(items, line, path, self._prices)
            if not chunk.lines:
                return
            yield chunk
            line += chunk.lines


def _basis(prices: PriceList) -> int:
    """Changes whenever the same lines could give another chunk: runs are stored with their costs."""
    folders = (entry for package in (audit, claude_code) for entry in os.walk(package.__path__[0]))
    ours = [os.path.join(folder, name) for folder, _, names in folders for name in names]
    code = sorted(path for path in ours if path.endswith((".py", ".json")))
    if (published := find_spec("genai_prices")) and published.origin:
        code.append(published.origin)
    return crc32(ascii([VERSION, prices.adjustments, *map(stamp_of, code)]).encode())
