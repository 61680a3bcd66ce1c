"""A certificate authority for one control plane."""

import subprocess
from pathlib import Path


class Authority:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.certificate, self.key = self._make("ca", "/CN=throwaway")

    def issue(self, name: str, subject: str) -> tuple[Path, Path]:
        """Returns a certificate and its key, good for a client and for a server on loopback."""
        return self._make(name, subject, "-CA", self.certificate, "-CAkey", self.key,
                          "-addext", "basicConstraints=critical,CA:FALSE",
                          "-addext", "subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost")

    def _make(self, name: str, subject: str, *options: str | Path) -> tuple[Path, Path]:
        certificate, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        usage = "digitalSignature" if options else "keyCertSign"
        subprocess.run(["openssl", "req", "-x509", "-days", "7", "-subj", subject, "-nodes",
                        "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                        "-addext", f"keyUsage=critical,{usage}",
                        "-out", certificate, "-keyout", key, *options],
                       check=True, capture_output=True)
        return certificate, key
