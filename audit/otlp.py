"""Sending exported rows to an OpenTelemetry collector, as log records."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource

from audit.history import parse_time
from common.errors import UserError
from common.version import VERSION

_BATCH_ROWS = 500
_LOGS_PATH = "/v1/logs"


def send(rows: Iterator[dict[str, Any]], url: str) -> int:
    """Batches go one at a time: the SDK's background batcher drops records, and tells no caller of a failure."""
    exporter = OTLPLogExporter(endpoint=url.rstrip("/").removesuffix(_LOGS_PATH) + _LOGS_PATH)
    pending = InMemoryLogRecordExporter()
    provider = LoggerProvider(Resource.create({"service.name": "agent-model-guard", "service.version": VERSION}))
    provider.add_log_record_processor(SimpleLogRecordProcessor(pending))
    logger, sent = provider.get_logger("agent-model-guard", VERSION), 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        for row in batch:
            name = f"agent_model_guard.{row['kind']}"
            attributes = {key: value for key, value in row.items() if value not in (None, "")}
            nanoseconds = int(parse_time(row["timestamp"]).timestamp()) * 10**9
            logger.emit(timestamp=nanoseconds, event_name=name, body=name, attributes=attributes)
        records = pending.get_finished_logs()
        if len(records) < len(batch):
            raise UserError("OpenTelemetry is switched off here, so nothing was sent. Unset OTEL_SDK_DISABLED.")
        if exporter.export(records).name != "SUCCESS":
            raise UserError(
                f"The collector took {sent} rows and then failed. Check that --otlp is its OTLP/HTTP address "
                "(usually port 4318), and put any credentials in OTEL_EXPORTER_OTLP_HEADERS."
            )
        sent += len(batch)
        pending.clear()
    return sent
