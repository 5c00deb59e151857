"""The wheel's `tune` command. It does not import the package, so that it starts quickly."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).with_name("tiletune") / "bin" / "tune"
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["tune", *sys.argv[1:]])
