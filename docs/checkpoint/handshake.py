"""The job's side of Muster's checkpoint handshake. It needs only the standard library.

The request arrives in a file that the kubelet keeps up to date (the downward API). The answer is
an annotation on the pod, which is written with the pod's ServiceAccount.
"""

import json
import os
import ssl
import sys
import time
import urllib.request
from pathlib import Path

REQUEST = Path(os.environ.get("CHECKPOINT_REQUEST_FILE", "/etc/muster/checkpoint-requested"))
ACCOUNT = Path(os.environ.get("SERVICE_ACCOUNT_DIRECTORY",
                              "/var/run/secrets/kubernetes.io/serviceaccount"))


def request() -> str:
    """The time of the request that stands, or nothing if there is none."""
    return REQUEST.read_text().strip()


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def report(checkpoint_time: str) -> bool:
    """Tells Muster that no work before that time would be lost. Returns whether it was told."""
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    namespace = (ACCOUNT / "namespace").read_text().strip()
    patch = {"metadata": {"annotations": {"muster.dev/last-checkpoint": checkpoint_time}}}
    call = urllib.request.Request(
        f"{server}/api/v1/namespaces/{namespace}/pods/{os.environ['POD_NAME']}",
        data=json.dumps(patch).encode(), method="PATCH",
        headers={"Authorization": f"Bearer {(ACCOUNT / 'token').read_text().strip()}",
                 "Content-Type": "application/merge-patch+json"})
    # The API server is reached directly, whatever proxy the job uses for its data.
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt")))
    try:
        opener.open(call, timeout=10).close()
    except OSError as error:  # Training must not end because the API server is away.
        print(f"cannot report the checkpoint: {error}", file=sys.stderr, flush=True)
        return False
    return True
