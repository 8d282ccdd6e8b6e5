import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, run_program
from servers import require


def compose_config(password):
    require("docker-compose")
    return subprocess.run(
        ["docker-compose", "--env-file", os.devnull, "--profile=demo", "config", "--format=json"],
        cwd=ROOT / "deploy/compose",
        env=os.environ | {"GRAFANA_PASSWORD": password},
        capture_output=True,
        text=True,
    )


def test_there_is_no_default_password():
    result = compose_config("")
    assert result.returncode != 0 and "choose a password" in result.stderr


def test_ports_are_on_loopback_and_mounted_files_exist():
    services = json.loads(compose_config("secret").stdout)["services"]
    assert services.keys() == {"cleave", "prometheus", "grafana", "demo-load"}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        for mount in service["volumes"]:
            assert mount["type"] == "volume" or Path(mount["source"]).exists()


@pytest.mark.parametrize("file", ["cleave.yaml", "compose/config/cleave.yaml"])
def test_shipped_configuration_is_valid(file):
    run_program("cleaved", "--check", "--config", ROOT / "deploy" / file)
