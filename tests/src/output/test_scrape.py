"""A real Prometheus scrapes three constructed hosts through real node_exporters, on loopback."""

import contextlib
import json
import re
import socket
import subprocess
import time
import urllib.parse
import urllib.request

import pytest

import rigs
from hosts import SOURCE

from hosts import machines

FLEET = (machines.strix_halo, machines.nvidia_server, machines.odd_names)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return "%s:%d" % server.getsockname()


def eventually(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while True:
        with contextlib.suppress(OSError):  # the server is still starting
            if result := condition():
                return result
        assert time.monotonic() < deadline
        time.sleep(0.2)


class Monitor(contextlib.ExitStack):
    def __init__(self, directory):
        super().__init__()
        self.directory, self.hosts, self.address = directory, {}, free_address()

    def serve(self, program, address, *args):
        argv = [rigs.HERE / "enter.sh", rigs.path("prometheus"), self.directory, "--", program,
                f"--web.listen-address={address}", *args]
        process = self.enter_context(subprocess.Popen(argv))
        self.callback(process.kill)

    def write_metrics(self, name):
        for command in ("census", "check"):
            result = self.hosts[name].run(command, "--format", "prometheus",
                                          "--output", f"{command}.prom")
            assert result.returncode in (0, 1), result.stderr

    def add_host(self, machine):
        name = machine.__name__
        self.hosts[name] = machine(self.directory / name)
        self.write_metrics(name)
        return self.add_exporter(name)

    def add_exporter(self, name):
        address = free_address()
        self.serve("prometheus-node-exporter", address, "--collector.disable-defaults",
                   "--collector.textfile",
                   f"--collector.textfile.directory={self.directory / name}")
        return {"targets": [address], "labels": {"instance": name}}

    def start(self, targets):
        # Use the shipped alert rules without their "for:" delays, which promtool's unit tests
        # cover.
        rules = re.sub(r"for: \w+", "for: 0s", (SOURCE / "contrib/alerts.yml").read_text())
        (self.directory / "alerts.yml").write_text(rules)
        (self.directory / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["alerts.yml"],
            "scrape_configs": [{"job_name": "node", "static_configs": targets}]}))
        self.serve("prometheus", self.address, f"--config.file={self.directory}/prometheus.yml",
                   f"--storage.tsdb.path={self.directory}/data")

    def get(self, path):
        with DIRECT.open(f"http://{self.address}/api/v1/{path}", timeout=30) as reply:
            return json.load(reply)["data"]

    def query(self, expression):
        found = self.get("query?" + urllib.parse.urlencode({"query": expression}))
        return [sample["metric"] for sample in found["result"]]

    def alerts(self):
        return {(alert["alertname"], alert["instance"], alert.get("device"))
                for alert in self.query('ALERTS{alertstate="firing"}')}


@pytest.fixture
def fleet(tmp_path):
    with Monitor(tmp_path) as running:
        running.start([running.add_host(machine) for machine in FLEET])
        eventually(lambda: len(running.query("node_textfile_scrape_error == 0")) == len(FLEET))
        yield running


def dashboard_queries(of_status=False):
    """Return the dashboard's queries on the metrics of `status`, or else its other queries.

    The queries on the metrics of `status` get their data in tests/deploy/test_fleet.py.
    """
    dashboard = json.loads((SOURCE / "contrib/dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    queries += [re.sub(r"label_values\((.*), (\w+)\)", r'count by (\2) (\1)', variable["query"])
                for variable in dashboard["templating"]["list"] if variable["type"] == "query"]
    return [re.sub(r"\$(instance|device)", ".+", query) for query in queries
            if ("_service_" in query) == of_status]


def test_the_dashboard_has_data_and_a_lost_gpu_fires_alerts(fleet):
    for query in dashboard_queries():
        assert eventually(lambda: fleet.query(query)), query
    assert 'odd"\\id.npu' in {d["device"] for d in fleet.query("tts_preflight_device_info")}
    assert len(eventually(lambda: fleet.query("tts_preflight_check_ready"))) == len(FLEET)
    assert fleet.alerts() == set()

    server = fleet.hosts["nvidia_server"]
    server.remove(f"/sys/bus/pci/devices/{server.gpu.id}")
    fleet.write_metrics("nvidia_server")

    eventually(lambda: len(fleet.alerts()) >= 2)
    assert fleet.alerts() == {("AcceleratorGone", "nvidia_server", server.gpu.id),
                              ("EngineOffDevice", "nvidia_server", server.gpu.id)}
