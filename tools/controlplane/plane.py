"""Starts the control plane. Use it in a `with` statement, or call close()."""

import json
import ssl
import subprocess
from pathlib import Path

from tools.controlplane.certificates import Authority
from tools.controlplane.client import Client, Object
from tools.controlplane.kubelet import Kubelet
from tools.controlplane.programs import find_programs
from tools.controlplane.workspace import Process, Workspace, wait_for

# The node controllers are left out: they would find that no node sends heartbeats.
CONTROLLERS = (
    "job", "replicaset", "deployment", "statefulset", "garbage-collector", "disruption",
    "persistentvolume-binder", "persistentvolume-protection", "persistentvolumeclaim-protection",
    "ephemeral-volume", "resourceclaim",
)
# Only Muster's own requests are audited. A watch is logged when it begins.
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
}
# With so small a burst, two Jobs that are made together get their pods in turn.
RATE_LIMIT = ("--kube-api-qps=50", "--kube-api-burst=5")


class ControlPlane:
    def __init__(self, *more_controllers: str, bare: bool = False) -> None:
        """A `bare` one is for measuring: it runs no controllers, and keeps no audit log."""
        self._bare = bare
        self.programs = find_programs()
        self.workspace = Workspace()
        self.authority = Authority(self.workspace.path)
        self.port = self.workspace.reserve_port()
        certificate, key = self.authority.issue("admin", "/O=system:masters/CN=admin")
        self.kubeconfig = self.write_kubeconfig(
            "admin", {"client-certificate": str(certificate), "client-key": str(key)})
        tls = ssl.create_default_context(cafile=self.authority.certificate)
        tls.load_cert_chain(certificate, key)
        self.client = Client(self.port, tls)
        self.kubelet = Kubelet(self.client)
        try:
            self._etcd_url = self._start_etcd()
            self._serving = self.authority.issue("apiserver", "/CN=kube-apiserver")
            self._apiserver = self._start_apiserver()
            if not bare:
                self._start_component("kube-controller-manager", "--controllers=" + ",".join(
                    f"{name}-controller" for name in (*CONTROLLERS, *more_controllers)))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> "ControlPlane":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.kubelet.stop()
        self.workspace.close()
        self.client.disconnect()

    def start_kube_scheduler(self) -> Process:
        return self._start_component("kube-scheduler")

    def stop_apiserver(self) -> None:
        self._apiserver.kill()
        self._apiserver.wait()
        self.client.disconnect()

    def resume_apiserver(self) -> None:
        self._apiserver = self._start_apiserver()

    def write_kubeconfig(self, name: str, user: Object, cluster: Object | None = None) -> Path:
        """Writes a kubeconfig that logs in with the fields of `user`. Those of `cluster` go on top
        of the usual ones."""
        cluster = {"server": f"https://127.0.0.1:{self.port}",
                   "certificate-authority": str(self.authority.certificate), **(cluster or {})}
        return self.workspace.write(f"{name}.kubeconfig", json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": name,
            "clusters": [{"name": "throwaway", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": "throwaway", "user": name}}],
        }))

    def kubectl(self, *arguments: str, given: str = "") -> str:
        """Returns what kubectl prints. Its warnings are errors."""
        done = subprocess.run(
            [self.programs / "kubectl", "--kubeconfig", self.kubeconfig, "--warnings-as-errors",
             *arguments], env={"HOME": str(self.workspace.path)},
            input=given, capture_output=True, text=True, timeout=120)
        if done.returncode != 0:
            raise RuntimeError(f"kubectl {' '.join(arguments)}: {done.stderr}")
        return done.stdout

    def apply(self, manifests: str, *flags: str) -> None:
        """Applies manifests, and waits until every CRD is served."""
        self.kubectl("apply", "-f", "-", *flags, given=manifests)
        for crd in self.client.call(
                "GET", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions")["items"]:
            spec = crd["spec"]
            path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
            wait_for(lambda: self.client.answers(path), path)

    def audit(self, skip: int = 0) -> list[Object]:
        """The audit events of service accounts' requests, after the first `skip`."""
        lines = (self.workspace.path / "audit.jsonl").read_text().split("\n")
        return [json.loads(line) for line in lines[skip:-1]]

    def _start_etcd(self) -> str:
        url, peer = (f"http://127.0.0.1:{self.workspace.reserve_port()}" for _ in range(2))
        self.workspace.spawn(
            "etcd", self.programs / "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
            f"--listen-client-urls={url}", f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}", "--heartbeat-interval=20",
            "--election-timeout=100")
        return url

    def _start_apiserver(self) -> Process:
        certificate, key = self._serving
        policy = self.workspace.write("audit-policy.json", json.dumps(AUDIT_POLICY))
        audit = (f"--audit-policy-file={policy}", "--audit-log-path=audit.jsonl")
        process = self.workspace.spawn(
            "kube-apiserver", self.programs / "kube-apiserver",
            f"--etcd-servers={self._etcd_url}", f"--secure-port={self.port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            f"--tls-cert-file={certificate}", f"--tls-private-key-file={key}",
            f"--client-ca-file={self.authority.certificate}", "--authorization-mode=RBAC",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
            f"--service-account-issuer=https://127.0.0.1:{self.port}",
            "--service-cluster-ip-range=10.0.0.0/24", "--endpoint-reconciler-type=none",
            "--enable-aggregator-routing",  # A webhook's Service has no pods, so none is dialled.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            *(() if self._bare else audit))

        def ready() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"kube-apiserver ended:\n{self.workspace.log('etcd')[-1000:]}\n"
                                   f"{self.workspace.log('kube-apiserver')[-2000:]}")
            return all(map(self.client.answers, ("/readyz", "/api/v1/namespaces/default")))

        wait_for(ready, "kube-apiserver", 120)
        return process

    def _start_component(self, name: str, *flags: str) -> Process:
        return self.workspace.spawn(name, self.programs / name, f"--kubeconfig={self.kubeconfig}",
                                    "--secure-port=0", "--leader-elect=false", *RATE_LIMIT, *flags)
