"""Pooling a team's rows: as files, in SQL, and over OTLP."""

import csv

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse

from tests.support.loopback import Response, serve
from tests.support.records import RUNS, SPAWNS, lines, moai_row, run_row, spawn_row, write_sample_logs
from tests.support.sandbox import pick


@pytest.fixture(autouse=True)
def _logs(box):
    write_sample_logs(box)
    awkward = spawn_row("=cmd|'/c calc'!A1")
    box.write(SPAWNS, box.read(SPAWNS).encode() + lines(*[moai_row(session_id="theirs")] * 2, awkward))
    box.write(RUNS, box.read(RUNS).encode() + lines(run_row(awkward, "house-model")))


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_an_export_gives_the_report_of_its_logs(box, name):
    box.run("audit", "export", "--output", name)

    for by in ("day", "model", "project"):
        assert box.report(name, "--by", by) == box.report("--by", by)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp949"])
def test_a_csv_export_that_a_spreadsheet_has_saved_again(box, encoding):
    rows = csv.reader(box.run("audit", "export", "--format", "csv").out.splitlines())
    with (box.project / "saved.csv").open("w", encoding=encoding, newline="") as file:
        localised = [[cell.replace("True", "TRUE").replace(".", ",") for cell in row] for row in rows]
        csv.writer(file, delimiter=";").writerows([["December", ""], *localised, []])

    assert box.report("saved.csv", "--by", "project") == box.report("--by", "project")


def test_a_whole_row_that_cannot_be_read_fails_a_gate_and_a_torn_line_does_not(box):
    gate = ("--max-off-policy", "100")
    box.write("odd.csv", box.run("audit", "export", "--format", "csv").out.replace("True", "WAHR"))
    box.write("torn.jsonl", box.run("audit", "export").out[:-20])

    assert "while rows cannot be read: 2" in box.run("audit", "report", "odd.csv", *gate, code=1).err
    assert box.report("torn.jsonl", *gate)["skipped_lines"] == 1


def test_overlapping_exports_count_once(box):
    box.run("audit", "export", "--label", "민지", "--output", "pool/early.csv", "--until", "2026-12-20")
    box.run("audit", "export", "--label", "민지", "--output", "pool/all.jsonl")
    write_sample_logs(box, "../other")
    box.run("audit", "export", "../other", "--label", "ci", "--output", "pool/other.jsonl")

    groups = box.report("pool", "--by", "label")["groups"]

    assert {row["label"]: pick(row, "spawns", "runs") for row in groups} == {"민지": (9, 5), "ci": (6, 4)}
    assert box.report("pool", ".", "../other")["total"] == box.report("pool")["total"]


def test_an_export_cannot_overwrite_its_log(box):
    before = box.read(SPAWNS)

    assert "being read" in box.run("audit", "export", "--output", SPAWNS, code=2).err
    assert box.read(SPAWNS) == before


def test_rows_reach_a_collector_as_log_records(box):
    received = []

    with serve(lambda request: received.append(request) or Response(content_type="application/x-protobuf")) as url:
        box.run("audit", "export", "--label", "ci", "--otlp", url, env={"OTEL_EXPORTER_OTLP_HEADERS": "x-team=a"})

    (request,) = received
    records = ExportLogsServiceRequest.FromString(request.body).resource_logs[0].scope_logs[0].log_records
    attributes = [{item.key: item.value for item in record.attributes} for record in records]
    assert (request.path, request.headers["x-team"]) == ("/v1/logs", "a")
    assert [record.event_name.rpartition(".")[2] for record in records] == ["spawn"] * 9 + ["run"] * 5
    assert records[0].time_unix_nano == 1_797_768_000 * 10**9
    assert {values["label"].string_value for values in attributes} == {"ci"}
    assert sum(values["cost_usd"].double_value for values in attributes if "cost_usd" in values) == 110


REJECTION = ExportLogsServiceResponse(partial_success={"rejected_log_records": 14, "error_message": "too old"})


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response(status=401), "failed"),
        (Response(status=302, headers={"location": "/login"}), "answered 302"),
        (Response(REJECTION.SerializeToString(), content_type="application/x-protobuf"), "rejected 14"),
        (Response({"partialSuccess": {"rejectedLogRecords": "3"}}), "rejected 3"),
        (Response(b"<html>Sign in</html>", content_type="text/html"), "gave an answer that is not OTLP"),
    ],
)
def test_a_collector_that_does_not_take_the_rows_is_an_error(box, response, cause):
    with serve(lambda _: response) as url:
        assert f"took 0 rows and then {cause}" in box.run("audit", "export", "--otlp", url, code=1).err


@pytest.mark.parametrize(("label", "encoding"), [("김", "cp949"), ("Zoë", "cp1252"), ("张伟", "utf-8")])
def test_a_short_label_survives_a_spreadsheets_encoding(box, label, encoding):
    saved = box.run("audit", "export", "--format", "csv", "--label", label).out.replace("내 프로젝트", "app")
    box.write("saved.csv", saved.removeprefix("\ufeff").encode(encoding))

    assert [group["label"] for group in box.report("saved.csv", "--by", "label")["groups"]] == [label]
