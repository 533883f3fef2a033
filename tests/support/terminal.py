"""A program on a real pty, with an emulator to tell what a person would see."""

import os
import re
import select
import signal
import struct
import subprocess
import time

import pyte

if os.name == "posix":
    import fcntl
    import termios

ROWS = 120
PATIENCE = int(
    os.environ.get("ROLL_TEST_PATIENCE", "60")
)  # seconds: only there so that a broken test ends


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored


def _take_terminal():
    fcntl.ioctl(2, termios.TIOCSCTTY, 0)
    hear_ctrl_c()


class Terminal:
    def __init__(self, command, env, folder, columns, **streams):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, columns, 0, 0))
        self.screen = pyte.Screen(columns, ROWS)
        self.screen.write_process_input = self.type  # shells ask the terminal questions
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.process = subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            start_new_session=True,
            preexec_fn=_take_terminal,
            **({"stdin": slave, "stdout": slave, "stderr": slave} | streams),
        )
        os.close(slave)

    @property
    def lines(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip().split("\n")

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def widest_line(self):
        """As it was written, before the terminal could wrap it."""
        return max(map(len, re.sub(r"\x1b\[[0-9;]*m", "", self.raw.decode()).splitlines()))

    def type(self, keys):
        os.write(self._master, keys.encode())

    def wait_for(self, expected):
        """Read until a text is on the screen, or until a function says so."""
        is_met = expected if callable(expected) else lambda: expected in self.text
        deadline = time.monotonic() + PATIENCE
        while not is_met():
            assert self._read(deadline), f"ended without showing {expected!r}:\n{self.text}"
        return self

    def finish(self):
        deadline = time.monotonic() + PATIENCE
        while self._read(deadline):
            pass
        self.status = self.process.wait()
        assert b"Traceback" not in self.raw
        return self

    def cells(self, text, after=""):
        """The cells of the first `text` on the screen that follows `after`."""
        for row, line in enumerate(self.screen.display):
            if after in line and (column := line.find(text, line.find(after) + len(after))) >= 0:
                return [self.screen.buffer[row][column + i] for i in range(len(text))]
        raise AssertionError(f"{text!r} is not on the screen:\n{self.text}")

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    def _read(self, deadline):
        ready, _, _ = select.select([self._master], [], [], max(deadline - time.monotonic(), 0))
        assert ready, f"nothing more came:\n{self.text}"
        try:
            data = os.read(self._master, 65536)
        except OSError:
            return False
        self.raw += data
        self._stream.feed(data)
        return bool(data)
