"""Finds the config file and the state folder, and reads the settings."""

import difflib
import os
import re
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from platformdirs import user_cache_path, user_config_path, user_data_path
from pydantic import ValidationError

from watchlist.errors import ConfigError
from watchlist.settings import Settings
from watchlist.settings.base import Section

SYSTEM_FILE = Path("/etc/watchlist/config.yaml")
_MACHINE_ZONE = os.environ.get("TZ")
_QUOTE = "put quotes around a value that starts with * or !"


@dataclass(frozen=True)
class Config:
    """The settings, and the places that they and the state come from."""

    settings: Settings
    file: Path | None
    home: Path
    cache: Path
    """Models and embedded data sets: everything here can be made again."""


def load_config(**flags: object) -> Config:
    """Flags that are not None override the environment, which overrides the file.

    From then on, the whole process's local time is that of the `timezone` setting.
    """
    home, named, models = (_path(f"WATCHLIST_{name}") for name in ("HOME", "CONFIG", "MODELS"))
    usual = [home] if home else [SYSTEM_FILE.parent, user_config_path("watchlist")]
    file = named or next((f for folder in usual if (f := folder / "config.yaml").exists()), None)
    values = _read(file) if file else {}
    if file and isinstance(values.get("models"), str):
        values["models"] = file.parent / Path(values["models"]).expanduser()
    environment = {"models": models, "backend": os.environ.get("WATCHLIST_BACKEND") or None}
    values |= {
        key: value for key, value in (*environment.items(), *flags.items()) if value is not None
    }
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors()[:3])
        raise ConfigError(f"{file or 'settings'}: {problems}") from None
    _keep_time_in(settings.timezone or _MACHINE_ZONE)
    cache = home / "cache" if home else user_cache_path("watchlist")
    return Config(settings, file, home or user_data_path("watchlist"), cache)


def _keep_time_in(zone: str | None) -> None:
    if zone == os.environ.get("TZ"):
        return
    if zone is None:
        del os.environ["TZ"]
    else:
        os.environ["TZ"] = zone
    time.tzset()


def _path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, since YAML's guesses spoil `0123`, `no` and `08:30`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"{key.value} is set twice", key.start_mark)
            seen.add(key.value)
            if not value.tag.startswith("tag:yaml.org"):
                raise yaml.MarkedYAMLError(None, None, _QUOTE, value.start_mark)
            if value.id == "scalar" and not value.style and value.value in ("", "~", "null"):
                del mapping[key.value]
        return mapping


def _read(file: Path) -> dict[str, Any]:
    try:
        content = file.read_bytes()
        values = yaml.load(content, _Loader) or {}
    except OSError as error:
        raise ConfigError(f"{file}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        problem = re.sub(r"alias '.*", f"alias; {_QUOTE}", error.problem or "")
        if "\N{NO-BREAK SPACE}".encode() in content:
            problem += "; the file holds a no-break space, which YAML does not take for a space"
        raise ConfigError(f"{file}, line {line}: {problem}") from None
    except RecursionError:
        raise ConfigError(f"{file}: its lists or sections are nested too deeply") from None
    except yaml.YAMLError:
        raise ConfigError(f"{file}: not plain text; save it as UTF-8") from None
    if not isinstance(values, dict):
        raise ConfigError(f"{file}: expected lines of the form `key: value`")
    return values


def _explain(problem: Mapping[str, Any]) -> str:
    place = ".".join(str(part + 1 if isinstance(part, int) else part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = {key for section in Section.__subclasses__() for key in section.model_fields}
        near = difflib.get_close_matches(problem["loc"][-1], known - {problem["loc"][-1]}, 1)
        return f"unknown key {place}" + (f" (is it {near[0]}?)" if near else "")
    wanted = {"tuple_type": "expected a list, as in [a, b]", "model_type": "expected `key: value`"}
    message = wanted.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{place}: {message}" if place else str(message)
