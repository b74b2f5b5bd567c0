import json
import shutil
import subprocess

from tests.support.driving import ROOT, require
from tests.support.quick import skip_if_quick

SCRIPT = """
import { readFileSync } from "node:fs";
%s
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf-8")).map(%s)));
"""


def in_node(imports, function, arguments):
    """What a JavaScript function gives for each of the arguments."""
    skip_if_quick("a new process")
    node = [require(shutil.which("node"), "Node.js"), "--input-type=module", "-e", SCRIPT % (imports, function)]
    return json.loads(subprocess.check_output(node, input=json.dumps(arguments).encode(), cwd=ROOT))
