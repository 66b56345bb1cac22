"""Send exported rows to an OpenTelemetry collector, as log records."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import requests
from google.protobuf import json_format  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource

from audit.history import parse_time
from claude_code.names import plain_name
from common.errors import UserError
from common.version import VERSION

_BATCH_ROWS = 500
_LOGS_PATH = "/v1/logs"


def send(rows: Iterator[dict[str, Any]], url: str) -> int:
    """Send the rows one batch at a time, and return how many. The SDK's own batcher drops records silently."""
    responses: list[requests.Response] = []
    session = requests.Session()
    session.hooks["response"].append(lambda response, **_: responses.append(response))
    exporter = OTLPLogExporter(endpoint=url.rstrip("/").removesuffix(_LOGS_PATH) + _LOGS_PATH, session=session)
    pending = InMemoryLogRecordExporter()
    provider = LoggerProvider(Resource.create({"service.name": "agent-model-guard", "service.version": VERSION}))
    provider.add_log_record_processor(SimpleLogRecordProcessor(pending))
    logger = provider.get_logger("agent-model-guard", VERSION)
    sent = 0
    while batch := list(islice(rows, _BATCH_ROWS)):
        for row in batch:
            name = f"agent_model_guard.{row['kind']}"
            attributes = {key: value for key, value in row.items() if value not in (None, "")}
            nanoseconds = int(parse_time(row["timestamp"]).timestamp()) * 10**9
            logger.emit(timestamp=nanoseconds, event_name=name, body=name, attributes=attributes)
        records = pending.get_finished_logs()
        if len(records) < len(batch):
            raise UserError("OpenTelemetry is switched off here, so nothing was sent. Unset OTEL_SDK_DISABLED.")
        responses.clear()
        is_delivered = exporter.export(records).name == "SUCCESS"
        if refusal := _refusal(responses[-1]) if is_delivered else "failed":
            raise UserError(
                f"The collector took {sent} rows and then {refusal}. Check that --otlp is its OTLP/HTTP address "
                "(usually port 4318), and put any credentials in OTEL_EXPORTER_OTLP_HEADERS."
            )
        sent += len(batch)
        pending.clear()
    return sent


def _refusal(response: requests.Response) -> str:
    """Return what is wrong with a response that the SDK treats as a success, or ""."""
    if response.status_code >= 300:
        return f"answered {response.status_code}, a redirect"
    answer = ExportLogsServiceResponse()
    try:
        if "json" in response.headers.get("content-type", ""):
            json_format.Parse(response.content or b"{}", answer, ignore_unknown_fields=True)
        else:
            answer.ParseFromString(response.content)
    except (DecodeError, json_format.ParseError, UnicodeDecodeError):
        return "gave an answer that is not OTLP"
    if not (rejected := answer.partial_success.rejected_log_records):
        return ""
    return f"rejected {rejected} of the next batch ({plain_name(answer.partial_success.error_message) or 'no reason'})"
