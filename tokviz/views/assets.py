"""The browser views as one script and one style sheet, since neither a component nor an exported file can import."""

import re
from functools import cache
from pathlib import Path

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+)\.js";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:function|const|class) (\w+))", re.MULTILINE)
_COMMENT = re.compile(r"^\s*(?:/\*.*?\*/|//[^\n]*)\n|^ +", re.MULTILINE | re.DOTALL)


@cache
def script(entry: str) -> str:
    """Module `entry` and all that it imports, each in a scope of its own. Its exports are in `modules[entry]`.

    The modules keep to `import { a, b } from "./name.js";` and `export function|const|class`.
    """
    bundled: dict[str, str] = {}

    def add(name: str) -> None:
        source = (_WEB / f"{name}.js").read_text(encoding="utf-8")
        for _, dependency in _IMPORT.findall(source):
            if dependency not in bundled:
                add(dependency)
        body = _EXPORT.sub("", _IMPORT.sub(r'const \1 = modules["\2"];\n', source))
        exports = ", ".join(_EXPORT.findall(source))
        bundled[name] = f'modules["{name}"] = (() => {{\n{_COMMENT.sub("", body)}return {{ {exports} }};\n}})();\n'

    add(entry)
    return "const modules = {};\n" + "".join(bundled.values())


@cache
def styles(*names: str) -> str:
    return "".join(_COMMENT.sub("", (_WEB / f"{name}.css").read_text(encoding="utf-8")) for name in names)
