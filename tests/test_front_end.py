"""The browser's own tests, under Node."""

import shutil
import subprocess

from tests.support.driving import ROOT, require


def test_the_node_tests_pass():
    node = require(shutil.which("node"), "Node.js 20 or newer")
    done = subprocess.run([node, "--test", *ROOT.glob("tests/web/*.test.js")], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
