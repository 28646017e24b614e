"""Checks that need neither systemd running nor a container engine."""

import json
import os
import re
import shutil
import subprocess

import pytest
import redis
import yaml

from tests.support.parts import ROOT, program
from tests.support.site import until
from watchlist.daemon.metrics import Metrics
from watchlist.settings import Settings

DEPLOY = ROOT / "deploy"
KUBERNETES = list(yaml.safe_load_all((DEPLOY / "kubernetes/watchlist.yaml").read_text()))
DASHBOARD = DEPLOY / "monitoring/grafana/dashboards/watchlist.json"


def check(name, *words, **options):
    done = subprocess.run([program(name), *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_every_shipped_config_is_valid_and_uses_a_shared_redis():
    texts = [path.read_text() for path in DEPLOY.glob("*/config.yaml")]
    for text in [*texts, KUBERNETES[0]["data"]["config.yaml"]]:
        assert Settings.model_validate(yaml.safe_load(text)).redis.url


def test_the_stateful_set_has_one_replica_for_each_shard():
    spec = KUBERNETES[2]["spec"]
    assert spec["template"]["spec"]["containers"][0]["args"][-1] == f"$(ORDINAL)/{spec['replicas']}"


def test_alerts_and_dashboard_use_only_metrics_that_exist():
    families = {family.name for family in Metrics().registry.collect()}
    text = (DEPLOY / "monitoring/alerts.yml").read_text() + DASHBOARD.read_text()
    used = set(re.findall(r"(watchlist_\w+?)(?:_total|_bucket|_sum|_count)?\b", text))
    assert len(used) > 10
    assert used <= families


@pytest.mark.parts
def test_the_units_are_valid_and_hardened(tmp_path):
    units = shutil.copytree(DEPLOY / "systemd", tmp_path / "units")
    for unit in units.glob("*.service"):
        unit.write_text(unit.read_text().replace("/opt/watchlist", str(ROOT / ".venv")))
    for unit in [*units.glob("*.service"), *units.glob("*.timer")]:
        assert check("systemd-analyze", "verify", "--recursive-errors=no", unit).stderr == ""
    for unit in units.glob("*.service"):
        check("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


@pytest.mark.parts
def test_the_system_redis_serves_its_group_on_a_socket(parts, tmp_path):
    text = (DEPLOY / "systemd/redis.conf").read_text()
    (tmp_path / "conf").write_text(re.sub(r"/(var/lib|run)/watchlist(-redis)?", ".", text))
    parts.run("redis-server", "conf")
    until((socket := tmp_path / "redis.sock").exists)
    assert redis.Redis(unix_socket_path=str(socket)).config_get("port") == {"port": "0"}
    assert socket.stat().st_mode & 0o777 == 0o660


@pytest.mark.parts
def test_prometheus_accepts_the_rules_and_the_dashboards_queries(tmp_path):
    check("promtool", "check", "config", DEPLOY / "monitoring/prometheus.yml")
    check("promtool", "test", "rules", ROOT / "tests/deploy/alerts-test.yml")
    queries = [
        t["expr"] for panel in json.loads(DASHBOARD.read_text())["panels"] for t in panel["targets"]
    ]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    check("promtool", "check", "rules", tmp_path / "rules.yml")


@pytest.mark.parts
def test_compose_needs_passwords_and_publishes_on_loopback_only():
    check("hadolint", DEPLOY / "docker/Dockerfile")
    words = ["-f", DEPLOY / "docker/compose.yaml", "config", "--format", "json"]
    with pytest.raises(AssertionError, match=r"set it in \.env"):
        check("docker-compose", *words)
    passwords = os.environ | {"REDIS_PASSWORD": "a", "GRAFANA_PASSWORD": "b"}
    services = json.loads(check("docker-compose", *words, env=passwords).stdout)["services"]
    assert {port["host_ip"] for s in services.values() for port in s.get("ports", [])} == {
        "127.0.0.1"
    }
