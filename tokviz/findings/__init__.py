"""Rules that name what is wrong with a batch, and offer the fix."""

import pkgutil
from importlib import import_module

from tokviz.findings.finding import Fault, Finding, Fix
from tokviz.findings.running import find

__all__ = ["Fault", "Finding", "Fix", "find"]

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
