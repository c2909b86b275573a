"""Starts the real servers, and runs the binary in a home directory of its own."""

import contextlib
import os
import pty
import re
import select
import shlex
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PACKAGES = HERE.parents[1] / "target/real/node_modules/@modelcontextprotocol"
BINARY = str(Path(os.environ["MCPDESK"]).resolve())
PATIENCE = 120

NODE = ["node", "-r", str(HERE.parent / "conformance/loopback.cjs"), "-r", str(HERE / "announce.cjs")]
EVERYTHING = [*NODE, str(PACKAGES / "server-everything/dist/index.js")]
MEMORY = [*NODE, str(PACKAGES / "server-memory/dist/index.js")]
ORCHARD = [sys.executable, str(HERE / "server.py")]


def wait_for(what, look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


@contextlib.contextmanager
def listening(command):
    """Runs an HTTP server, and gives its origin. It gets no variables of ours, since one of its tools lists them."""
    with tempfile.NamedTemporaryFile() as log:
        variables = {"PATH": os.environ["PATH"], "PORT": "0"}
        server = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def address():
            said = Path(log.name).read_text()
            assert server.poll() is None, said
            return re.search(r"listening at (\S+)\n", said)

        try:
            bound = wait_for("the server", address)[1]
            assert bound.startswith("127.0.0.1:"), f"{bound} is not loopback"
            yield f"http://{bound}"
        finally:
            server.kill()
            server.wait()


class Case(unittest.TestCase):
    """`command` starts the server. With a `path` it is an HTTP server, and otherwise a stdio one."""

    command = []
    path = None
    options = []

    @classmethod
    def setUpClass(cls):
        cls.server = shlex.join(cls.command)
        if cls.path:
            stack = contextlib.ExitStack()
            cls.addClassCleanup(stack.close)
            cls.server = stack.enter_context(listening(cls.command)) + cls.path

    def setUp(self):
        home = tempfile.TemporaryDirectory()
        self.addCleanup(home.cleanup)
        self.home = home.name
        variables = {"PATH": os.environ["PATH"], "HOME": self.home, "MCPDESK_CREDENTIALS": "file", "BROWSER": "true"}
        self.surroundings = {"env": variables, "cwd": self.home}

    def words(self, line):
        verb, *rest = shlex.split(line)
        return [BINARY, verb, self.server, *rest, *self.options]

    def ran(self, line, exit=0):
        """Runs a command, with the server put in after its first word, and checks the exit code."""
        streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        ran = subprocess.run(self.words(line), timeout=PATIENCE, **streams, **self.surroundings)
        self.assertEqual(ran.returncode, exit, ran)
        return ran

    def converse(self, line, answers):
        """Runs a command on a terminal, answers each prompt in turn, and gives all that it showed."""
        ours, theirs = pty.openpty()
        child = subprocess.Popen(self.words(line), stdin=theirs, stdout=theirs, stderr=theirs, **self.surroundings)
        os.close(theirs)
        for cleanup in [lambda: os.close(ours), child.wait, child.kill]:
            self.addCleanup(cleanup)
        shown, answered, answers = "", 0, list(answers)
        with contextlib.suppress(OSError):
            while select.select([ours], [], [], PATIENCE)[0] and (more := os.read(ours, 4096)):
                shown += more.decode(errors="replace")
                if answers and answers[0][0] in shown[answered:]:
                    answered = len(shown)
                    os.write(ours, answers.pop(0)[1].encode() + b"\n")
        self.assertEqual(child.wait(5), 0, shown)
        return shown
