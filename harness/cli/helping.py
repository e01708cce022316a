"""How a command's help is laid out. Typer's own shows Python's types, and wraps examples so they cannot be pasted."""

import inspect
from typing import Any

from typer.core import TyperCommand


class Command(TyperCommand):
    def get_short_help_str(self, limit: int = 45) -> str:
        return (self.help or "").strip().partition("\n")[0].partition(". ")[0].rstrip(".") + "."

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        names = ((p, _placeholder(p)) for p in self._shown(ctx, "argument"))
        return [*(name if p.required else f"[{name}]" for p, name in names), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        about, _, example = inspect.cleandoc(self.help or "").partition("Example: ")
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(about.strip())
        arguments = [(_placeholder(p), p.help or "") for p in self._shown(ctx, "argument")]
        for title, rows in {"Arguments": arguments, "Options": [*map(_option, self._shown(ctx, "option"))]}.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
        formatter.write(f"\nExample: {example}\n")

    def _shown(self, ctx: Any, kind: str) -> list[Any]:
        return [p for p in self.get_params(ctx) if p.param_type_name == kind and not getattr(p, "hidden", False)]


def _placeholder(parameter: Any) -> str:
    return str(parameter.metavar or parameter.name.upper()).strip("[]")


def _option(option: Any) -> tuple[str, str]:
    names = " / ".join(filter(None, [", ".join(sorted(option.opts, key=len)), ", ".join(option.secondary_opts)]))
    default = {True: "on", False: None}.get(option.default) if option.is_flag else option.default
    notes = ["required"] if option.required else []
    if option.envvar:
        notes.append(f"or {option.envvar}")
    if isinstance(default, str | int | float) and not option.required:
        notes.append(f"default: {default}")
    text = " ".join(filter(None, [option.help, f"[{'; '.join(notes)}]" if notes else ""]))
    return names if option.is_flag else f"{names} {_placeholder(option)}", text
