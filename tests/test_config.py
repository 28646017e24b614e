import re
import time
from datetime import datetime
from typing import get_args

import pytest

from tests.support.parts import ROOT
from watchlist import config
from watchlist.config import load_config
from watchlist.errors import ConfigError
from watchlist.settings import Settings
from watchlist.settings.base import Secret, Section
from watchlist.settings.cameras import Hours


@pytest.fixture
def load(tmp_path, monkeypatch):
    for name in ("HOME", "MODELS"):
        monkeypatch.delenv(f"WATCHLIST_{name}", raising=False)
    monkeypatch.setenv("WATCHLIST_CONFIG", str(tmp_path / "config.yaml"))

    def load(text, encoding="utf-8", **flags):
        (tmp_path / "config.yaml").write_text(text, encoding)
        return load_config(**flags).settings

    return load


def test_the_example_file_holds_the_defaults(load):
    assert load((ROOT / "config.yaml").read_text()) == Settings()


def test_the_example_file_names_every_key():
    def keys(section):
        for name, field in section.model_fields.items():
            yield name
            for kind in (field.annotation, *get_args(field.annotation)):
                if kind in set(Section.__subclasses__()) - {Secret, Hours}:
                    yield from keys(kind)

    assert set(keys(Settings)) <= set(re.findall(r"(\w+):", (ROOT / "config.yaml").read_text()))


def test_the_examples_in_the_example_file_are_valid(load):
    text = re.sub(r"(?m)^#(?=  )| \[\]$", "", (ROOT / "config.yaml").read_text())
    settings = load(re.sub(r"(?m)^( *)# (?=[a-z_]+: \S)", r"\1", text))
    assert settings.cameras[0].hours[1].days == (5,)
    assert [r.name for r in settings.delivery.receivers] == ["guard-desk", "mqtt"]
    assert len(settings.redis.sentinels) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_as_typed(load, encoding):
    text = "far: 1e-4\r\nredis:\r\ncameras:\r\n- {name: no, url: 0, user: é, password: 0123}\r\n"
    settings = load(text, encoding)
    (camera,) = settings.cameras
    assert (settings.far, camera.name, camera.user) == (1e-4, "no", "é")
    assert camera.password.reveal() == "0123"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camreas: []", "unknown key camreas (is it cameras?)"),
        ("far: 2", "far: Input should be less than or equal to 0.5"),
        ("far: nan", "far: Input should be a finite number"),
        ("far: 0.1\nfar: 0.2", "line 2: far is set twice"),
        ("far:\xa00.1\nfps: 2", "no-break space"),
        ("- far", "key: value"),
        ("cameras: [{name: a, url: b}, {name: a, url: c}]", "the name a is used twice"),
        ("cameras: [{name: a, url: b, hours: [9-5]}]", "cameras.1.hours.1: write hours as"),
        ("cameras: [{name: a, url: b, ignore_zones: [[1, 0, 0, 1]]}]", "this one is empty"),
        ("cameras: [{name: a, url: b, password: hush}]", "a password needs a user"),
        ("cameras: [{name: a, url: b, rotate: 45}]", "rotate: write 90, 180 or 270"),
        ("cameras: [{name: a, url: b, aspect: 1600:9}]", "aspect: write the picture's true shape"),
        ("cameras: [{name: a, url: b, size: 1080p}]", "size: write a size as WIDTHxHEIGHT"),
        ("timezone: Berlin", "timezone: this system knows no such time zone"),
        ("timezone: ../../../etc/passwd", "timezone: this system knows no such time zone"),
        pytest.param("cameras: " + "[" * 700, "nested too deeply", id="deep"),
        ("redis: {url: 'http://:hush@x'}", "redis.url"),
        ("redis:\n  password: 'hush", "line 2"),
        ("redis:\n  password: *hush", "line 2"),
        ("redis:\n  password: !hush x", "line 2"),
    ],
)
def test_a_bad_file_is_named_and_its_secrets_are_not(load, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)) as caught:
        load(text)
    assert "hush" not in str(caught.value).split("config.yaml")[1]


def test_flags_override_the_environment_which_overrides_the_file(load, monkeypatch, tmp_path):
    assert load("models: here").models == tmp_path / "here"
    monkeypatch.setenv("WATCHLIST_MODELS", "/there")
    settings = load("far: 0.1\nfps: 3\nmodels: here", far=0.2, fps=None)
    assert (settings.far, settings.fps, str(settings.models)) == (0.2, 3, "/there")


def test_a_system_install_is_found_unless_a_home_is_named(load, monkeypatch, tmp_path):
    load("far: 0.25")
    monkeypatch.delenv("WATCHLIST_CONFIG")
    monkeypatch.setattr(config, "SYSTEM_FILE", tmp_path / "config.yaml")
    assert load_config().settings.far == 0.25
    monkeypatch.setenv("WATCHLIST_HOME", str(tmp_path / "mine"))
    assert load_config().settings.far == 0.001


@pytest.mark.parametrize(
    ("hours", "moment", "inside"),
    [
        ("08:00-18:00", "2027-01-04 08:00", True),
        ("08:00-18:00", "2027-01-04 18:00", False),
        ("Mon-Fri 22:00 - 6:00", "2027-01-09 05:59", True),
        ("mon-fri 22:00-06:00", "2027-01-04 05:59", False),
        ("sat-mon 00:00-24:00", "2027-01-03 23:59", True),
        ("sat 00:00-24:00", "2027-01-03 00:00", False),
    ],
)
def test_hours(hours, moment, inside):
    assert Hours.model_validate(hours).include(datetime.fromisoformat(moment)) is inside


def test_a_cameras_picture_settings_as_people_type_them(load):
    text = "cameras:\n- name: a\n  url: b\n  aspect: 16:9\n  rotate: -90\n  size: 1280 × 720"
    (camera,) = load(text).cameras
    assert (camera.aspect, camera.rotate, camera.size) == (16 / 9, 270, (1280, 720))


def test_the_time_zone_sets_local_time_until_it_is_taken_out(load):
    machine = time.localtime(0)
    try:
        load("timezone: Asia/Tokyo")
        assert datetime.fromtimestamp(0).hour == 9
    finally:
        load("")
    assert time.localtime(0) == machine


@pytest.mark.parametrize(("content", "message"), [(b"hush\xe9", "UTF-8"), (None, "No such file")])
def test_a_password_file_that_cannot_be_read_is_a_config_error(tmp_path, content, message):
    if content:
        (tmp_path / "password").write_bytes(content)
    with pytest.raises(ConfigError, match=f"password: .*{message}"):
        Secret(file=tmp_path / "password").reveal()
