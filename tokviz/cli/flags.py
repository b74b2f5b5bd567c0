"""Settings as people type them after the library's own arguments."""

import re

_SWITCHES = (
    "add-prefix-space", "add-generation-prompt", "add-special-tokens", "split-special-tokens", "append-eos",
    "follow-file", "return-overflowing-tokens", "return-token-type-ids", "return-attention-mask",
)  # fmt: skip
_FLAG = re.compile(r"--([a-z_-]+)(?:=(.*))?", re.DOTALL)


def as_typer_reads(arguments: list[str]) -> list[str]:
    """Accept `--max_length`, a bare `--padding`, and `--add-special-tokens false`, whose value would become a text."""
    pending, read = arguments[::-1], []
    while pending and pending[-1] != "--":
        argument = pending.pop()
        flag = _FLAG.fullmatch(argument)
        if not flag:
            read.append(argument)
            continue
        name, value = flag[1].replace("_", "-"), flag[2]
        following = pending[-1] if pending else "--"
        if name in _SWITCHES and value is None and following.lower() in ("true", "false"):
            value = pending.pop()
        if name in _SWITCHES and value and value.lower() in ("true", "false"):
            name, value = name if value.lower() == "true" else f"no-{name}", None
        elif name in ("padding", "truncation") and value is None and following.startswith("--"):
            value = "true"
        read.append(f"--{name}" if value is None else f"--{name}={value}")
    return read + pending[::-1]
