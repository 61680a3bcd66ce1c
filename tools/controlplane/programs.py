"""Finds the control plane's programs: in $KUBEBUILDER_ASSETS, else in a cache that is filled from
conda-forge where micromamba is present, else from their makers' releases."""

import fcntl
import getpass
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KUBERNETES_VERSION = "1.34.3"
ETCD_VERSION = "3.6.5"
HELM_VERSION = "4.2.0"
KUBERNETES_PROGRAMS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
PROGRAMS = ("etcd", *KUBERNETES_PROGRAMS)


class DownloadError(Exception):
    pass


@dataclass(frozen=True)
class Releases:
    """Where the makers publish."""
    kubernetes: str = f"https://dl.k8s.io/release/v{KUBERNETES_VERSION}"
    etcd: str = f"https://github.com/etcd-io/etcd/releases/download/v{ETCD_VERSION}"
    helm: str = "https://get.helm.sh"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def missing_from(folder: Path) -> list[str]:
    return [name for name in PROGRAMS if not os.access(folder / name, os.X_OK)]


def architecture() -> str:
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


def fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            return bytes(reply.read())
    except OSError as error:
        raise DownloadError(f"cannot download {url}: {error}; set KUBEBUILDER_ASSETS to a folder "
                            f"that holds {', '.join(PROGRAMS)}, and HELM to helm") from None


def fetch_verified(url: str, checksums_url: str) -> bytes:
    """A checksum file holds one bare SHA-256 digest, or lines of a digest and a file's name."""
    name = url.rpartition("/")[2]
    rows = [line.split() for line in fetch(checksums_url).decode().splitlines()]
    published = [row[0] for row in rows if row and row[1:] in ([], [name])]
    content = fetch(url)
    if hashlib.sha256(content).hexdigest() not in published:
        raise DownloadError(f"{url} does not match its checksum in {checksums_url}")
    return content


def save_program(path: Path, content: bytes) -> None:
    """It becomes executable last, so one that was cut short still counts as missing."""
    path.write_bytes(content)
    path.chmod(0o755)


def unpack(packed: bytes, path: str) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        program = archive.extractfile(path)
        assert program
        return program.read()


def download_etcd(releases: Releases) -> bytes:
    stem = f"etcd-v{ETCD_VERSION}-linux-{architecture()}"
    packed = fetch_verified(f"{releases.etcd}/{stem}.tar.gz", f"{releases.etcd}/SHA256SUMS")
    return unpack(packed, f"{stem}/etcd")


def download_helm(releases: Releases) -> bytes:
    url = f"{releases.helm}/helm-v{HELM_VERSION}-linux-{architecture()}.tar.gz"
    return unpack(fetch_verified(url, f"{url}.sha256sum"), f"linux-{architecture()}/helm")


def install_releases(folder: Path, releases: Releases) -> None:
    folder.mkdir(exist_ok=True)
    for name in missing_from(folder):
        say(f"Downloading {name} from its makers' release into {folder}")
        if name == "etcd":
            save_program(folder / name, download_etcd(releases))
        else:
            url = f"{releases.kubernetes}/bin/linux/{architecture()}/{name}"
            save_program(folder / name, fetch_verified(url, f"{url}.sha256"))


def install_from_conda_forge(prefix: Path, *packages: str) -> None:
    say(f"Installing {', '.join(packages)} from conda-forge into {prefix}")
    subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", str(prefix),
                    "--override-channels", "--channel", "conda-forge", *packages],
                   check=True, stdout=subprocess.DEVNULL)


@contextmanager
def locked_cache(name: str) -> Iterator[Path]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "muster" / name
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield cache


def find_programs(releases: Releases = Releases()) -> Path:
    """Returns the folder that holds all of PROGRAMS, installing them on first use."""
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        missing = missing_from(Path(assets))
        if not missing:
            return Path(assets).resolve()
        say(f"Not using $KUBEBUILDER_ASSETS: {assets} lacks {', '.join(missing)}")

    with locked_cache(f"kubernetes-{KUBERNETES_VERSION}") as cache:
        from_conda, from_makers = cache / "conda/bin", cache / "releases"
        for folder in (from_conda, from_makers):
            if not missing_from(folder):
                return folder
        if shutil.which("micromamba"):
            install_from_conda_forge(from_conda.parent, "etcd",
                                     f"kubernetes-server={KUBERNETES_VERSION}",
                                     f"kubernetes-client={KUBERNETES_VERSION}")
            return from_conda
        install_releases(from_makers, releases)
        return from_makers


def find_helm(releases: Releases = Releases()) -> Path:
    """Returns $HELM, or else a Helm that it installs on first use."""
    if chosen := os.environ.get("HELM"):
        return Path(shutil.which(chosen) or chosen).resolve()
    with locked_cache(f"helm-{HELM_VERSION}") as cache:
        from_conda, from_makers = cache / "conda/bin/helm", cache / "helm"
        for program in (from_conda, from_makers):
            if os.access(program, os.X_OK):
                return program
        if shutil.which("micromamba"):
            install_from_conda_forge(cache / "conda", f"kubernetes-helm={HELM_VERSION}")
            return from_conda
        say(f"Downloading helm from its makers' release into {cache}")
        save_program(from_makers, download_helm(releases))
        return from_makers


def download_promtool(scratch: Path) -> bytes:
    """Takes it out of Debian's package, since installing that would start a server. Apt gets lists
    of its own, so it needs no root."""
    (scratch / "lists/partial").mkdir(parents=True)
    apt = ["-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}",
           "-oAPT::Sandbox::User=" + getpass.getuser()]
    subprocess.run(["apt-get", *apt, "update"], check=True)
    # From Debian 13 on, it has a package of its own.
    apart = subprocess.run(["apt-cache", *apt, "show", "promtool"], capture_output=True).stdout
    subprocess.run(["apt-get", *apt, "download", "promtool" if apart else "prometheus"],
                   cwd=scratch, check=True)
    packed = subprocess.run(["dpkg-deb", "--fsys-tarfile", *scratch.glob("*.deb")],
                            capture_output=True, check=True).stdout
    return unpack(packed, "./usr/bin/promtool")


def find_promtool() -> Path:
    """Returns the promtool on $PATH, or else one that it fetches on first use."""
    if found := shutil.which("promtool"):
        return Path(found)
    with locked_cache("promtool") as cache:
        if not os.access(cache / "promtool", os.X_OK):
            say(f"Taking promtool out of Debian's package into {cache}")
            with tempfile.TemporaryDirectory() as scratch:
                save_program(cache / "promtool", download_promtool(Path(scratch)))
        return cache / "promtool"
