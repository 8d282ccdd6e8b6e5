"""Runs the dashboard's queries on a real Prometheus, which scrapes a daemon under the demo load."""

import contextlib
import http.client
import json
import os
import re
import urllib.parse

import pytest
from harness import BIN_DIR, ROOT, TIMEOUT, Daemon, wait_until
from harness.programs import environment
from servers import assert_promql, free_port, running

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/cleave.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
QUERIES = [(panel["title"], target) for panel in PANELS for target in panel["targets"]]


class Prometheus:
    def __init__(self):
        self.address = f"127.0.0.1:{free_port()}"

    def get(self, path, **parameters):
        """None until the server is ready."""
        with contextlib.closing(http.client.HTTPConnection(self.address, timeout=TIMEOUT)) as c:
            try:
                c.request("GET", f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
            except ConnectionRefusedError:
                return None
            response = c.getresponse()
            assert response.status in (200, 503), response.read()
            return json.load(response)["data"] if response.status == 200 else None

    def choices(self, variable, values):
        """What Grafana would offer in the variable's menu."""
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        return self.get(f"label/{label}/values", **{"match[]": expand(series, values)})

    def series(self, expr, values):
        """The labels of each series that has a number to draw."""
        result = self.get("query", query=expand(expr, values))["result"]
        return [series["metric"] for series in result if series["value"][1] != "NaN"]


def expand(text, values):
    return re.sub(r"\$(\w+)", lambda match: values[match[1]], text)


@pytest.fixture(scope="module")
def prometheus():
    server = Prometheus()
    with Daemon((ROOT / "deploy/compose/config/cleave.yaml").read_text()) as d:
        job = {"job_name": "cleave", "static_configs": [{"targets": [d.metrics_address]}]}
        config = {"global": {"scrape_interval": "500ms"}, "scrape_configs": [job]}
        (d.dir / "prometheus.yml").write_text(json.dumps(config))
        client = {"CLEAVE_SERVER": d.address, "PATH": f"{BIN_DIR}:{os.environ['PATH']}"}
        with (
            running("prometheus", *flags(d.dir, server.address)),
            running(ROOT / "deploy/compose/demo-load", env=environment(client)),
        ):
            yield server


def flags(folder, address):
    return [
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/series",
        f"--web.listen-address={address}",
    ]


@pytest.fixture(scope="module")
def variables(prometheus):
    """With "All" chosen in each menu."""
    values = {"__rate_interval": "2m"}
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            choices = wait_until(lambda v=variable: prometheus.choices(v, values), variable["name"])
            values[variable["name"]] = "|".join(choices)
    return values


def test_every_panel_has_a_unit_a_description_and_the_chosen_data_source():
    for panel in PANELS:
        assert panel["description"] and panel["fieldConfig"]["defaults"]["unit"], panel["title"]
        assert panel["datasource"]["uid"] == "${datasource}"


def test_the_pool_menu_lists_the_pools(variables):
    assert variables["pool"] == "convert|cpu|io|text"


def test_every_query_has_data_with_the_labels_that_its_legend_shows(prometheus, variables):
    for title, query in QUERIES:
        series = wait_until(
            lambda expr=query["expr"]: prometheus.series(expr, variables),
            f"data in {title!r} from {query['expr']}",
        )
        shown = set(re.findall(r"\{\{(\w+)\}\}", query["legendFormat"]))
        assert all(shown <= labels.keys() for labels in series), title


def test_every_query_obeys_the_menus(prometheus, variables):
    for title, query in QUERIES:
        assert not prometheus.series(query["expr"], variables | {"instance": "other"}), title
        one_pool = prometheus.series(query["expr"], variables | {"pool": "io"})
        assert all(labels.get("pool", "io") == "io" for labels in one_pool), title


def test_a_shared_backlog_is_counted_once():
    # Nodes a and b share a store with 10 jobs queued; c and d have 1 and 2 in stores of their own.
    nodes = {"a": (1, 10), "b": (1, 10), "c": (0, 1), "d": (0, 2)}
    series = {}
    for node, (shared, jobs) in nodes.items():
        series[f'cleave_store_shared{{instance="{node}"}}'] = shared
        series[f'cleave_pool_queued_jobs{{instance="{node}", pool="io"}}'] = jobs
        series[f'cleave_pool_waiting_jobs{{instance="{node}", pool="io"}}'] = jobs
    queries = [query["expr"] for title, query in QUERIES if title == "Queued jobs"]
    assert len(queries) == 2
    for expr in queries:
        assert_promql(expand(expr, {"instance": ".+", "pool": "io"}), series, '{pool="io"}', 13)
