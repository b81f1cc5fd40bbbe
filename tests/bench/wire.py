"""The least that an editor does, so that timings hold the server's work and little else."""

import itertools
import json
import subprocess
from pathlib import Path

_CAPABILITIES = {
    "workspace": {
        "configuration": True,
        "workspaceFolders": True,
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "completion": {"completionItem": {"snippetSupport": True}},
    },
}


class Connection:
    def __init__(self, command, root, file, settings=None):
        """Starts a server, opens `file` and waits for its first diagnostics."""
        self.process = subprocess.Popen(
            command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.settings, self.uri, self.numbers = settings or {}, file.as_uri(), itertools.count(1)
        self.request("initialize", processId=None, rootUri=root.as_uri(), capabilities=_CAPABILITIES)
        self.send(method="initialized", params={})
        document = {"uri": self.uri, "languageId": "yaml", "version": 0, "text": file.read_text()}
        self.send(method="textDocument/didOpen", params={"textDocument": document})
        self.diagnostics()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
        self.process.stdin.flush()

    def messages(self):
        while True:
            headers = dict(line.decode().strip().split(": ") for line in iter(self.process.stdout.readline, b"\r\n"))
            message = json.loads(self.process.stdout.read(int(headers["Content-Length"])))
            if "id" in message and "method" in message:
                items = (message.get("params") or {}).get("items")
                self.send(
                    id=message["id"], result=items and [self.settings.get(item.get("section"), {}) for item in items]
                )
            yield message

    def request(self, method, **params):
        number = next(self.numbers)
        self.send(id=number, method=method, params=params)
        return next(m for m in self.messages() if m.get("id") == number and "method" not in m)["result"]

    def ask(self, feature, line=None, character=0, **params):
        """A reply that is empty would be quick for the wrong reason."""
        position = {} if line is None else {"position": {"line": line, "character": character}}
        result = self.request(f"textDocument/{feature}", textDocument={"uri": self.uri}, **position, **params)
        assert result.get("items", result) if isinstance(result, dict) else result, feature
        return result

    def type(self, line, text):
        """Replaces a whole line."""
        span = {"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}}
        document = {"uri": self.uri, "version": next(self.numbers)}
        self.send(
            method="textDocument/didChange",
            params={"textDocument": document, "contentChanges": [{"range": span, "text": text + "\n"}]},
        )

    def diagnostics(self, wanted=lambda _: True):
        published = (m["params"] for m in self.messages() if m.get("method") == "textDocument/publishDiagnostics")
        return next(p for p in published if p["uri"] == self.uri and wanted(p["diagnostics"]))

    def peak_mib(self):
        return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
