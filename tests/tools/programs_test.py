"""The makers' releases are played by a server on loopback."""

import contextlib
import hashlib
import http.server
import io
import os
import tarfile
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

from tools.controlplane import programs

ETCD = f"etcd-v{programs.ETCD_VERSION}-linux-{programs.architecture()}"
HELM = f"helm-v{programs.HELM_VERSION}-linux-{programs.architecture()}.tar.gz"
BINARIES = f"/kubernetes/bin/linux/{programs.architecture()}"


def archive_of(path, content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(path)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue(), hashlib.sha256(packed.getvalue()).hexdigest()


def published_files():
    files = {}
    for name in programs.KUBERNETES_PROGRAMS:
        files[f"{BINARIES}/{name}"] = name.encode()
        files[f"{BINARIES}/{name}.sha256"] = hashlib.sha256(name.encode()).hexdigest().encode()
    files[f"/helm/{HELM}"], digest = archive_of(f"linux-{programs.architecture()}/helm", b"helm")
    files[f"/helm/{HELM}.sha256sum"] = f"{digest}  {HELM}\n".encode()
    files[f"/etcd/{ETCD}.tar.gz"], digest = archive_of(f"{ETCD}/etcd", b"etcd")
    files["/etcd/SHA256SUMS"] = f"{'0' * 64}  other.zip\n{digest}  {ETCD}.tar.gz\n".encode()
    return files


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in self.server.files else 404)
        self.end_headers()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *arguments):
        pass


class ProgramsTest(unittest.TestCase):
    def setUp(self):
        scene = contextlib.ExitStack()
        self.addCleanup(scene.close)
        server = scene.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        self.files = server.files = published_files()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        scene.callback(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}"
        self.releases = programs.Releases(f"{url}/kubernetes", f"{url}/etcd", f"{url}/helm")
        self.cache = Path(scene.enter_context(tempfile.TemporaryDirectory()))
        scene.enter_context(mock.patch.dict(
            os.environ, clear=True, XDG_CACHE_HOME=str(self.cache), PATH="", no_proxy="*"))
        self.said = scene.enter_context(contextlib.redirect_stderr(io.StringIO()))

    def test_downloads_each_program_once(self):
        folder = programs.find_programs(self.releases)
        for name in programs.PROGRAMS:
            self.assertEqual((folder / name).read_text(), name)
            self.assertTrue(os.access(folder / name, os.X_OK))
            self.assertIn(f"Downloading {name}", self.said.getvalue())
        self.files.clear()
        self.assertEqual(programs.find_programs(self.releases), folder)

    def test_downloads_helm_once(self):
        helm = programs.find_helm(self.releases)
        self.assertEqual(helm.read_text(), "helm")
        self.files.clear()
        self.assertEqual(programs.find_helm(self.releases), helm)

    def test_keeps_nothing_that_fails_its_checksum(self):
        for path, name in [(f"/etcd/{ETCD}.tar.gz", "etcd"), (f"{BINARIES}/kubectl", "kubectl")]:
            with self.subTest(name), mock.patch.dict(self.files, {path: b"damaged"}):
                with self.assertRaisesRegex(programs.DownloadError, f"{path} does not match"):
                    programs.find_programs(self.releases)
                self.assertEqual(list(self.cache.rglob(name)), [])

    def test_a_failed_download_names_the_way_out(self):
        del self.files["/etcd/SHA256SUMS"]
        with self.assertRaisesRegex(programs.DownloadError, "SHA256SUMS.*404.*KUBEBUILDER_ASSETS"):
            programs.find_programs(self.releases)

    def test_uses_the_assets_folder_only_if_it_is_complete(self):
        os.environ["KUBEBUILDER_ASSETS"] = str(self.cache)
        for name in programs.PROGRAMS:
            programs.save_program(self.cache / name, b"")
        self.assertEqual(programs.find_programs(self.releases), self.cache.resolve())

        (self.cache / "kube-scheduler").unlink()
        self.assertEqual(programs.find_programs(self.releases).name, "releases")
        self.assertIn("lacks kube-scheduler", self.said.getvalue())
