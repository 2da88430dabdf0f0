"""QEMU's user-mode emulator: a second opinion with its own loader and semihosting."""

import subprocess

from tests.support.outside import need


def run_qemu(path, arguments=(), *, stdin=b"", cwd=None):
    """The exit status, standard output and standard error."""
    need("qemu-arm")
    command = ["qemu-arm", "-cpu", "arm926", path, *map(str, arguments)]
    result = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, timeout=120)
    return result.returncode, result.stdout, result.stderr
