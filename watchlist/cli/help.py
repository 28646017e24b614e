"""How `--help` looks: commands in groups, and no Python types."""

from typing import Any

from typer.core import TyperArgument, TyperGroup, TyperOption

PANELS = {
    "Start": ["demo", "doctor", "target", "trial"],
    "Keep the list": [
        "add",
        "import",
        "list",
        "show",
        "edit",
        "renew",
        "photos",
        "remove",
        "identify",
    ],
    "Watch": ["run", "status", "cameras", "alarms"],
    "Oversee": ["report", "audit", "users", "purge"],
    "Connect other systems": ["tokens", "send-test", "dead-letters"],
    "Back up": ["export", "restore", "accept-loss"],
    "Measure and tune": ["calibrate", "profile", "eval", "models"],
}
_VALUE_NAMES = {"<int>": "N", "<float>": "NUMBER", "<str>": "TEXT", "<Path>": "PATH"}


class Grouped(TyperGroup):
    """The top-level command."""

    def list_commands(self, ctx: Any) -> list[str]:
        """In the panels' order."""
        for panel, names in PANELS.items():
            for name in names:
                self.commands[name].rich_help_panel = panel  # type: ignore[attr-defined]
        return [name for names in PANELS.values() for name in names]


def _value(option: TyperOption, ctx: Any) -> str | None:
    if option.is_flag:
        return None
    shown = option.display_type(ctx)
    return option.metavar or _VALUE_NAMES.get(shown, shown.strip("<>"))


def _usage(argument: TyperArgument) -> str:
    name = argument.display_name_raw.upper().removesuffix("...")
    name += "..." if argument.nargs != 1 else ""
    return name if argument.required else f"[{name}]"


def use_plain_words() -> None:
    """Typer shows each parameter's Python type, as `<bool>`, and has no setting for that."""
    TyperOption.display_type_rich = _value  # type: ignore[method-assign, assignment]
    TyperArgument.display_type_rich = lambda self, ctx: None  # type: ignore[method-assign]
    TyperArgument._usage_display_name = _usage  # type: ignore[method-assign, assignment]
