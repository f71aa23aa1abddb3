"""Runs deploy/alerts.yaml and the scaling queries through promtool."""

import json
import re
import subprocess

import pytest
import yaml

from tests.support.api import path_of
from tests.support.processes import ROOT

ALERTS, SCALING = ROOT / "deploy/alerts.yaml", ROOT / "deploy/scaling.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
WAITING = 'queue_jobs{kind="%s",state="waiting"}'
OLDEST = 'queue_oldest_wait_seconds{kind="%s"}'
RENDERS = 'render_seconds_count{format="pdf",outcome="%s"}'
RESPONSES = 'http_responses_total{route="%s",status="%s"}'
CLAIMS = 'queue_wait_seconds_count{kind="backfill"}'
# A long backfill with many damaged files, which is no reason to wake anyone. In promtool's notation
# `a+b` starts at a, and grows by b each minute.
HEALTHY = {
    WAITING % "backfill": "900000+0",
    WAITING % "upload": "2+0",
    OLDEST % "backfill": "86400+60",
    OLDEST % "upload": "1+0",
    CLAIMS: "0+100",
    RENDERS % "ok": "0+50",
    RENDERS % "corrupt": "0+50",
    RENDERS % "crashed": "0+1",
    RESPONSES % ("/v1/thumbnail", 304): "0+100",
    RESPONSES % ("/readyz", 503): "0+100",
    "job_table_bloat_ratio": "0.2+0",
    'job_table_bytes{part="table"}': "1000000000+0",
}
ACTIVE = 'queue_jobs{kind="backfill",state="active"}'
ONLY_THE_API = {CLAIMS: None, ACTIVE: "2+0", OLDEST % "upload": "0+0", WAITING % "upload": "0+0"}
# None takes a series away.
TROUBLES = [
    (None, {}),
    ("UploadsWaiting", {OLDEST % "upload": "0+60"}),
    ("QueueStalled", {CLAIMS: "5+0"}),
    ("QueueStalled", {CLAIMS: None}),
    (None, ONLY_THE_API | {WAITING % "backfill": "900000-100"}),
    (None, ONLY_THE_API | {WAITING % "backfill": "900000+100", OLDEST % "backfill": "0+30"}),
    ("QueueStalled", ONLY_THE_API),  # The workers were killed.
    ("QueueStalled", ONLY_THE_API | {ACTIVE: "0+0", WAITING % "backfill": "900000-1"}),
    ("RendersFailing", {RENDERS % "crashed": "0+20"}),
    ("PagesWaiting", {OLDEST % "page": "30+0"}),
    (None, {OLDEST % "page": "3+0"}),
    ("FormatFailing", {RENDERS.replace("pdf", "docx") % "corrupt": "0+2"}),
    (None, {RENDERS.replace("pdf", "cad") % "unsupported": "0+2"}),
    ("ApiErrors", {RESPONSES % ("/v1/lookup", 503): "0+20"}),
    ("JobTableBloated", {"job_table_bloat_ratio": "0.9+0"}),
    ("Blind", {WAITING % "backfill": None, WAITING % "upload": None}),
    ("Blind", {WAITING % "backfill": "NaN", WAITING % "upload": "NaN"}),
]


def check_with_promtool(folder, series, expected):
    """`expected` gives each query's samples after 90 minutes. Two processes report each series."""
    inputs = [
        {
            "series": f"thumbnailer_{name.partition('{')[0]}{{instance='{instance}',"
            + (name.partition("{")[2] or "}"),
            "values": "NaN " * 100 if values == "NaN" else f"{values}x100",
        }
        for name, values in series.items()
        for instance in "ab"
        if values
    ]
    queries = [
        {"expr": query, "eval_time": "90m", "exp_samples": samples} for query, samples in expected
    ]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": queries}
    (folder / "test.json").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))
    subprocess.run(["promtool", "test", "rules", folder / "test.json"], check=True)


def test_rules_are_valid_and_each_has_a_trouble():
    subprocess.run(["promtool", "check", "rules", "--lint-fatal", ALERTS], check=True)
    tested = {f"Thumbnailer{alert}" for alert, _ in TROUBLES if alert}
    assert {rule["alert"] for rule in RULES} == tested


@pytest.mark.parametrize(("alert", "changes"), TROUBLES)
def test_trouble_fires_its_own_alert_and_no_other(tmp_path, alert, changes):
    firing = [{"labels": f'{{alertname="Thumbnailer{alert}"}}', "value": 1}] if alert else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    check_with_promtool(tmp_path, HEALTHY | changes, [(query, firing)])


def test_each_pod_offers_its_port_for_scraping():
    manifests = yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text())
    pods = [each["spec"]["template"] for each in manifests if each["kind"] == "Deployment"]
    assert len(pods) == 2
    for pod in pods:
        [container] = pod["spec"]["containers"]
        served = container["readinessProbe"]["httpGet"]["port"]
        assert [port["containerPort"] for port in container["ports"]] == [served]
        assert pod["metadata"]["annotations"]["prometheus.io/port"] == str(served)


def test_scaling_counts_each_job_once(tmp_path):
    triggers = yaml.safe_load(SCALING.read_text())["spec"]["triggers"]
    queries = [trigger["metadata"]["query"] for trigger in triggers]
    samples = [[{"labels": "{}", "value": value}] for value in (2, 40000)]
    check_with_promtool(tmp_path, HEALTHY, zip(queries, samples, strict=True))


async def test_every_series_that_they_use_is_one_that_we_report(library, serve):
    api = await serve()
    library.submit("a")
    await api("GET", path_of("a", "/thumbnail?wait=60"))
    reported = (await api("GET", "/metrics")).body.decode()
    subprocess.run(["promtool", "check", "metrics"], input=reported, text=True, check=True)
    used = re.findall(r"(thumbnailer_\w+)(?:{(.*?)})?", ALERTS.read_text() + SCALING.read_text())
    assert used
    for name, selector in used:
        line = re.search(rf"(?m)^{name}\b.*", reported)
        assert line, name
        assert all(f"{label}=" in line[0] for label in re.findall(r"(\w+)!?=", selector)), name
