"""Times a shell command and finds its peak memory."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a bare interpreter stands between the benchmark and the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1], shell=True, stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    seconds: float
    peak_bytes: int = 0
    finished: bool = True  # if not, `seconds` is the limit at which it was stopped


class CommandError(RuntimeError):
    """A timed command failed; the message ends with what it printed."""


def time_call(call):
    start = time.perf_counter()
    call()
    return Timing(time.perf_counter() - start)


def time_command(command, folder, environment, limit=None):
    arguments = [sys.executable, "-I", "-S", "-c", LAUNCHER, command]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(arguments, cwd=folder, env=environment, start_new_session=True, **pipes) as process:
        try:
            figures, printed = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            return Timing(limit, finished=False)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise CommandError(f"{command}\n{printed.decode(errors='replace')[-2000:]}")
    seconds, peak = figures.split()
    return Timing(float(seconds), int(peak) * PEAK_UNIT)
