"""The page, in Chromium; and its server, over plain sockets."""

import json
import socket
import time

from tests.e2e.case import ClusterTest
from tools.browser import Browser
from tools.controlplane.objects import labelled_gang, pod, rack

MARKUP = "<img src=x onerror=alert(1)></td><b id=injected>"
# Stands in for a fleet by repeating the racks of the real answer.
MULTIPLY_RACKS = """
const realFetch = fetch;
window.fetch = async (...request) => {
  const answer = await (await realFetch(...request)).json();
  if (answer.map) answer.map.domains = Array.from({length: 1250}, (_, copy) =>
    answer.map.domains.map((one) => ({...one, nodes: one.nodes.map(
      (node) => ({...node, name: `${node.name}.${copy}`}))}))).flat();
  return Response.json(answer);
};
"""


def notes(**values):
    return {f"muster.dev/{key.replace('_', '-')}": value for key, value in values.items()}


class PageTest(ClusterTest):
    """`small` has half of a-0, a service has b-0 and half of b-1, and `large` is promised a."""

    def setUp(self):
        super().setUp()
        self.create(*rack("a", 2), *rack("b", 2), pod("service-0", spec={"nodeName": "b-0"},
                                                      scheduler="other"),
                    pod("service-1", 4, spec={"nodeName": "b-1"}, scheduler="other"),
                    *labelled_gang("small", 1, 4, annotations=notes(time_limit="2h", pin="rack=a")))
        self.replica = self.start()
        self.until_bound("small", 1)
        self.create(*labelled_gang("large", 2, annotations=notes(topology_required="rack")))
        self.until_waiting("large", 2, "a promise")

    def open_page(self, script=""):
        browser = Browser()
        self.addCleanup(browser.close)
        browser.call("Page.enable")
        browser.call("Page.addScriptToEvaluateOnNewDocument", source=script)
        browser.open(f"http://127.0.0.1:{self.replica.page_port}/")
        self.until_shown(browser, "#queue", "large")
        return browser

    def until_shown(self, browser, selector, words):
        self.until(lambda: words in browser.text(selector), f"{selector} to show {words}", 60)

    def connect(self):
        link = socket.create_connection(("127.0.0.1", self.replica.page_port), timeout=30)
        self.addCleanup(link.close)
        return link

    def send(self, request):
        """Returns the status and the body of the answer."""
        link = self.connect()
        link.sendall(request)
        with link.makefile("rb") as stream:
            status = int(stream.readline().split()[1])
            return status, stream.read().partition(b"\r\n\r\n")[2] if status in (200, 503) else b""

    def test_shows_the_cluster_and_follows_it(self):
        browser = self.open_page()
        self.assertEqual(browser.each(".rack > b"), ["a", "b"])
        self.assertEqual(browser.each(".node.booked", "element.dataset.node"), ["a-0", "a-1"])
        self.assertEqual(" ".join(browser.text("#gpus").split()),
                         "16 of 32 in use 12 held 4 fragmented 0 free 0 offline")
        self.assertIn("50%", browser.text("#usage"))
        self.assertRegex(browser.text("#waits"), r"1\s+\d+s \(1\)\s+2–8\s+\d+s \(1\)")
        self.assertRegex(browser.text("#queue"), r"large\s.*Fragmented\s+in 1h59m")

        browser.click("[data-node=a-1]")
        self.until_shown(browser, "#gang", "Lower its minimum to 1. It starts now.")
        self.assertRegex(browser.text("#gang"), r"held for it[^$]*default/small\s+4\s+in 1h59m")

        self.create(*labelled_gang("odd", 1, annotations=notes(time_limit=MARKUP)))
        self.finish("small")
        self.until_shown(browser, "#gang", "Where it is")
        self.until_shown(browser, "#queue", "Invalid")
        browser.press("/", *"odd", "ArrowDown", "Enter")
        self.until_shown(browser, "#gang", MARKUP)
        self.assertEqual(browser.each("#queue .gang"), ["default/odd"])
        self.assertEqual(browser.each("#injected, main img"), [])

        browser.press("Escape")
        self.until_shown(browser, "#gang", "Choose a gang")
        browser.evaluate("document.getElementById('map').focus()")
        browser.press("Home", "ArrowRight", "ArrowDown")
        self.assertIn("b-1 4 of 8 GPUs free", browser.text("#node"))
        browser.press("ArrowUp", "Enter")
        self.until_shown(browser, "#gang h2", "default/large")

        for scheme, colour in [("light", "rgb(243, 245, 248)"), ("dark", "rgb(15, 19, 26)")]:
            browser.prefer(scheme)
            self.assertEqual(browser.each("body", "getComputedStyle(element).backgroundColor"),
                             [colour])
        browser.resize(400, 800)
        self.assertLessEqual(browser.evaluate("document.documentElement.scrollWidth"), 400)

        events = [(event["method"], event["params"]) for event in browser.events]
        self.assertEqual([one for name, one in events
                          if name in ("Log.entryAdded", "Runtime.exceptionThrown")], [])
        self.assertEqual({one["request"]["url"].split("/")[2] for name, one in events
                          if name == "Network.requestWillBeSent"},
                         {f"127.0.0.1:{self.replica.page_port}"})

        self.assertEqual(self.replica.stop(), 0, self.replica.log())
        self.until_shown(browser, "#problem", "Muster does not answer")

    def test_is_usable_with_5000_nodes(self):
        browser = self.open_page(MULTIPLY_RACKS)
        self.assertIn("5,000 nodes", browser.text("#summary"))
        browser.evaluate("document.getElementById('map').focus()")
        browser.press("End", "ArrowUp", "Enter")
        self.assertIn("a-1.1249", browser.text("#node"))
        self.until_shown(browser, "#gang h2", "default/large")
        self.assertEqual(len(browser.each(".node.chosen", "0")), 2500)

    def test_refuses_bad_requests_and_schedules_meanwhile(self):
        get = b"GET %s HTTP/1.1\r\nHost: localhost:1\r\n\r\n"
        for request, want in [
                (b"\x16\x03\x01 nonsense\r\n\r\n", 400),
                (b"POST /api/cluster HTTP/1.1\r\nHost: localhost\r\n\r\n", 501),
                (b"GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n\r\n", 413),
                (b"GET / HTTP/1.1\r\nX: " + b"x" * 17000, 400),
                (b"GET /api/cluster HTTP/1.1\r\nHost: rebound.example\r\n\r\n", 421),
                (get % b"/../deploy/rbac.yaml", 404), (get % b"/api/gang?key=%00%ff", 400),
                (get % b"/api/gang?key=absent", 404), (get % b"/api/cluster" + get % b"/", 200)]:
            with self.subTest(request[:60]):
                self.assertEqual(self.send(request)[0], want)

        for _ in range(80):  # They leave before their answer.
            with self.connect() as link:
                link.sendall(get % b"/api/cluster")
        idlers = [self.connect() for _ in range(200)]
        self.assertEqual(idlers[0].recv(1), b"")
        status, body = self.send(get % b"/api/cluster")
        self.assertEqual((status, len(json.loads(body)["gangs"])), (200, 2))
        self.create(*labelled_gang("meanwhile", 1, 4))
        self.until_bound("meanwhile", 1)

        dripping = self.connect()
        with self.assertRaises(ConnectionError):
            for byte in b"GET / HTTP/1.1\r\nX: " + b"x" * 300:
                dripping.sendall(bytes([byte]))
                time.sleep(0.1)

        self.replica = self.start()
        status, body = self.send(get % b"/api/cluster")
        self.assertEqual(status, 503)
        self.assertIn("standby", json.loads(body)["problem"])
