"""Times the TUI as a user sees it, through a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time

PATIENCE = 120
F5 = b"\x1b[15~"
END_OF_FRAME = re.escape(b"\x1b[?2026l")
CHECKLIST = rb"steps.{0,12}done"
# One frame says that a scan is under way, and the next shows its result.
RESCANNED = rb"scanning.*" + END_OF_FRAME + rb".*" + END_OF_FRAME


def wait_for(terminal, pattern):
    seen = b""
    while not re.search(pattern, seen, re.DOTALL):
        if not select.select([terminal], [], [], PATIENCE)[0]:
            raise TimeoutError(f"the TUI never showed {pattern}")
        seen += os.read(terminal, 1 << 16)


def start_and_rescan(binary, folder):
    """Seconds until the checklist is filled in, and from F5 until it is drawn again."""
    began = time.perf_counter()
    child, terminal = pty.fork()
    if child == 0:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 120, 0, 0))
        os.execv(binary, [binary, str(folder)])
    try:
        wait_for(terminal, CHECKLIST)
        start = time.perf_counter() - began
        while select.select([terminal], [], [], 0.3)[0]:
            os.read(terminal, 1 << 16)
        began = time.perf_counter()
        os.write(terminal, F5)
        wait_for(terminal, RESCANNED)
        return start, time.perf_counter() - began
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(terminal)
