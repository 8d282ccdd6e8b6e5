import re
import subprocess
from pathlib import Path

import yaml
from harness import ROOT

CASES = Path(__file__).with_name("alert_cases.yaml")
RULES = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yaml").read_text())["groups"][0]["rules"]


def test_prometheus_accepts_its_configuration():
    config = ROOT / "deploy/prometheus/prometheus.yml"
    subprocess.run(["promtool", "check", "config", config], check=True)


def test_alerts_fire_when_they_should():
    subprocess.run(["promtool", "test", "rules", CASES], check=True)


def test_every_alert_has_a_case_an_action_and_a_line_in_the_manual():
    manual = (ROOT / "docs/monitoring.md").read_text()
    for rule in (rule for rule in RULES if "alert" in rule):
        assert f"alertname: {rule['alert']}\n" in CASES.read_text()
        assert f"`{rule['alert']}`" in manual
        assert rule["annotations"]["action"]


def test_the_daemon_exports_every_metric_that_the_alerts_read(daemon):
    read = {name for rule in RULES for name in re.findall(r"cleave_\w+", rule["expr"])}
    assert read - daemon().metrics().types.keys() == set()
