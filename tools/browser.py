"""Headless Chromium, driven over its DevTools pipe. It can reach nothing but 127.0.0.1, and ends
when the pipe closes."""

import base64
import json
import os
import select
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tools.controlplane.client import Object

# Chromium reads commands from descriptor 3, and answers on 4. Its sandbox cannot start in most
# containers, and it loads only Muster's page.
LAUNCH = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
FLAGS = ("--headless", "--remote-debugging-pipe", "--no-sandbox", "--disable-gpu",
         "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update",
         "--no-first-run", "--no-proxy-server", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
PATIENCE_SECONDS = 120


class Browser:
    def __init__(self) -> None:
        self.events: list[Object] = []  # Of the log, the network and scripts.
        self._home = tempfile.TemporaryDirectory(prefix="muster-", ignore_cleanup_errors=True)
        commands, self._commands = os.pipe()
        self._answers, answers = os.pipe()
        self._process = subprocess.Popen(
            ["sh", "-c", LAUNCH, "sh", *FLAGS, f"--user-data-dir={self._home.name}", "about:blank"],
            stdin=commands, stdout=answers,
            env={"PATH": os.environ["PATH"], "HOME": self._home.name})
        os.close(commands)
        os.close(answers)
        self._unread = b""
        self._last_id = 0
        self._session: Object = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Log", "Network", "Runtime"):
            self.call(f"{domain}.enable")
        self.resize(1440, 900)

    def close(self) -> None:
        os.close(self._commands)
        try:
            self._process.wait(30)
        finally:
            self._process.kill()
            os.close(self._answers)
            self._home.cleanup()

    def _receive(self) -> Object:
        while b"\0" not in self._unread:
            ready = select.select([self._answers], [], [], PATIENCE_SECONDS)[0]
            if not (more := ready and os.read(self._answers, 1 << 20)):
                raise RuntimeError("Chromium does not answer")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return dict(json.loads(message))

    def call(self, method: str, **parameters: Any) -> Object:
        """Sends a DevTools command, and returns its result."""
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return dict(message["result"])

    def open(self, url: str) -> None:
        self.call("Page.navigate", url=url)

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def each(self, selector: str, expression: str = "element.innerText") -> list[Any]:
        """What `expression` gives for each `element` that matches."""
        return list(self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                                  f".map((element) => {expression})"))

    def text(self, selector: str) -> str:
        return "\n".join(self.each(selector))

    def press(self, *keys: str) -> None:
        """Each key is a character, or a name such as "ArrowDown"."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = {"Enter": 13, "Tab": 9}.get(key, 0)
            for stroke in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=stroke, key=key, text=text,
                          windowsVirtualKeyCode=code)

    def click(self, selector: str) -> None:
        box = self.each(selector, "element.getBoundingClientRect().toJSON()")[0]
        for stroke in ("mouseMoved", "mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=stroke, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme: str) -> None:
        """`scheme` is "light" or "dark"."""
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
