"""An editor that times each version of one document to its final verdict."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from language_server import Editor, Message


@dataclass
class Timing:
    verdict: str
    # Until the verdict is final, which the first failure makes it.
    milliseconds: float
    # Until every check is decided, and the timelines and hints are in too.
    until_done: float = 0.0


class TimedEditor(Editor):
    def timed(self, change: Callable[[], None]) -> Timing:
        """The verdict can be final long before `done`, which is timed apart."""
        start = time.perf_counter()
        change()
        timing = None
        while True:
            message = self.receive()
            status = message.get("params", {})
            if message.get("method") != "tickproof/status" or status["version"] != self.version:
                continue
            if timing is None and status["verdict"]:
                timing = Timing(status["verdict"], (time.perf_counter() - start) * 1000)
            if status["state"] == "done":
                assert timing, status
                assert timing.verdict in (status["verdict"], "unknown"), (timing, status)
                timing.until_done = (time.perf_counter() - start) * 1000
                return timing

    def first_check(self, uri: str, text: str) -> Timing:
        document = {"uri": uri, "languageId": "phase", "version": self.version, "text": text}
        return self.notify("textDocument/didOpen", {"textDocument": document})

    def change_to(self, uri: str, text: str) -> Timing:
        self.version += 1
        document = {"uri": uri, "version": self.version}
        parameters = {"textDocument": document, "contentChanges": [{"text": text}]}
        return self.notify("textDocument/didChange", parameters)

    def notify(self, method: str, parameters: Message) -> Timing:
        return self.timed(lambda: self.send({"method": method, "params": parameters}))


@contextlib.contextmanager
def fresh_editor(binary: str, timeout: float) -> Iterator[TimedEditor]:
    """With an empty store on disk, since a user's edits pay for keeping it too."""
    with tempfile.TemporaryDirectory() as cache:
        editor = TimedEditor(binary, 1, cache=cache, timeout=timeout)
        # On an error this closes the server's input, which ends it.
        with editor.server:
            yield editor
            editor.close()
