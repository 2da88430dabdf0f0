import signal
import subprocess
import sys
from pathlib import Path

from tests.support.programs import build_text

READER = """
#include <stdio.h>
int main(void) {
    for (volatile int i = 0; i < 10000; i++) {}
    puts("ready");
    getchar();
    for (volatile int i = 0;; i++) {}
}"""


def test_the_first_signal_ends_a_run_that_waits_for_input():
    command = [Path(sys.executable).with_name("daprof"), "run", build_text(READER)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, "--collect", "loops"], **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=120) == 125
        assert b"Interrupted after" in process.stderr.read()
