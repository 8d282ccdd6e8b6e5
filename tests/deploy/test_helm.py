import base64
import json
import subprocess

import pytest
import yaml
from harness import ROOT, run_program
from kubernetes import api_server
from servers import assert_promql, require

CHART = ROOT / "deploy/helm/cleave"
ONE_NODE = {
    "image": "cleave:test",
    "config": {
        "kinds": {"upper": {"command": ["tr", "a-z", "A-Z"]}},
        "limits": {"batch_items": 20000000},
    },
}
MANY_NODES = {"image": "cleave:test", "postgresSecret": "database", "replicas": 3}
EVERYTHING = MANY_NODES | {
    "credentialsSecret": "mine",
    "autoscaling": {"enabled": True},
    "monitoring": {
        "serviceMonitor": True,
        "alerts": True,
        "dashboard": True,
        "labels": {"team": "a"},
    },
    "extraVolumes": [{"name": "photos", "persistentVolumeClaim": {"claimName": "photos"}}],
    "extraVolumeMounts": [{"name": "photos", "mountPath": "/photos"}],
    "nodeSelector": {"disk": "fast"},
}
SHAPES = {"one": ONE_NODE, "many": MANY_NODES, "everything": EVERYTHING}


def helm(*args, values):
    require("helm")
    command = ["helm", *args, CHART, "--values=-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(values):
    """The objects, by kind and name."""
    result = helm("template", "cleave", "--namespace=jobs", values=values)
    assert result.returncode == 0, result.stderr
    return {(o["kind"], o["metadata"]["name"]): o for o in yaml.safe_load_all(result.stdout) if o}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require("helm", "etcd", "kube-apiserver", "kubectl")
    with api_server(tmp_path_factory.mktemp("kubernetes")) as cluster:
        cluster.define("monitoring.coreos.com", "ServiceMonitor")
        cluster.define("monitoring.coreos.com", "PrometheusRule")
        cluster.run("kubectl", "create", "namespace", "jobs")
        cluster.run(
            "kubectl", "label", "namespace/jobs", "pod-security.kubernetes.io/warn=restricted"
        )
        yield cluster


@pytest.mark.parametrize("shape", SHAPES)
def test_lint(shape):
    result = helm("lint", "--strict", values=SHAPES[shape])
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_the_api_server_accepts_every_field_under_the_restricted_policy(cluster, shape):
    objects = yaml.safe_dump_all(render(SHAPES[shape]).values())
    strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    cluster.run("kubectl", "create", "--namespace=jobs", *strictly, "--filename=-", input=objects)


def test_an_upgrade_keeps_the_credentials(cluster):
    def upgrade(values):
        command = ["helm", "upgrade", "--install", "kept", CHART, "--namespace=jobs", "--values=-"]
        cluster.run(*command, input=json.dumps(values))
        get = ["kubectl", "get", "secret/kept-cleave", "--namespace=jobs", "--output=json"]
        return json.loads(cluster.run(*get).stdout)["data"]

    assert upgrade(ONE_NODE) == upgrade(ONE_NODE | {"shutdownGraceSeconds": 60})


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "set image"),
        (ONE_NODE | {"replicas": 2}, "set postgresSecret"),
        (ONE_NODE | {"replica": 1}, "replica"),
        (ONE_NODE | {"config": {"store": {"postgres": "host=db"}}}, "in postgresSecret"),
        (MANY_NODES | {"autoscaling": {"enabled": True}}, "set monitoring.serviceMonitor"),
    ],
)
def test_values_that_cannot_work_are_refused(values, message):
    result = helm("template", values=values)
    assert result.returncode != 0 and message in result.stderr


def test_the_grace_period_outlasts_the_drain():
    objects = render(MANY_NODES | {"shutdownGraceSeconds": 300})
    pod = objects["Deployment", "cleave"]["spec"]["template"]["spec"]
    assert "shutdown_grace: 300s" in objects["ConfigMap", "cleave"]["data"]["cleave.yaml"]
    assert pod["terminationGracePeriodSeconds"] == 315


def mount(objects, folder):
    """Lays the files out as a pod sees them under /etc/cleave."""
    (folder / "cleave.yaml").write_text(objects["ConfigMap", "cleave"]["data"]["cleave.yaml"])
    (folder / "credentials").mkdir()
    for name, content in objects["Secret", "cleave"]["data"].items():
        (folder / "credentials" / name).write_bytes(base64.b64decode(content))
        (folder / "credentials" / name).chmod(0o440)


def test_a_daemon_runs_on_the_rendered_configuration_and_credentials(daemon):
    d = daemon(args=["--listen", "127.0.0.1:0"], start=False)
    mount(render(ONE_NODE), d.dir)
    d.start()
    remote = ["--access", d.dir / "credentials/access.yaml", "--server", d.tcp_addresses[0]]
    assert run_program("cleave", "run", "upper", *remote, input="hello").stdout == b"HELLO"


def test_the_configuration_for_many_nodes_is_valid(tmp_path):
    mount(render(MANY_NODES), tmp_path)
    run_program("cleaved", "--check", "--config", tmp_path / "cleave.yaml")


def test_monitoring_objects_carry_the_tested_rules_and_dashboard():
    objects = render(EVERYTHING)
    rules = yaml.safe_load((ROOT / "deploy/prometheus/alerts.yaml").read_text())
    dashboard = (ROOT / "deploy/grafana/dashboards/cleave.json").read_text()
    assert objects["PrometheusRule", "cleave"]["spec"] == rules
    assert objects["ConfigMap", "cleave-dashboard"]["data"]["cleave.json"] == dashboard
    selector = objects["ServiceMonitor", "cleave"]["spec"]["selector"]["matchLabels"]
    assert selector.items() <= objects["Service", "cleave-nodes"]["metadata"]["labels"].items()


def test_the_backlog_counts_the_shared_queue_once_and_leaves_out_a_paused_one():
    [group] = render(EVERYTHING)["PrometheusRule", "cleave-backlog"]["spec"]["groups"]
    release = 'namespace="jobs", service="cleave-nodes"'
    series = {
        f'cleave_pool_{metric}{{{release}, pod="{pod}", pool="{pool}"}}': value
        for pod in "abc"
        for pool, values in {"io": (100, 4, 0), "cpu": (5000, 0, 1)}.items()
        for metric, value in zip(["queued_jobs", "running_jobs", "paused"], values, strict=True)
    }
    assert_promql(group["rules"][0]["expr"], series, f"{{{release}}}", 100 + 3 * 4)
