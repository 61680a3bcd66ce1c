"""A throwaway Kubernetes control plane on loopback, for the demo and the end-to-end tests.

etcd, kube-apiserver, kube-controller-manager and kube-scheduler are the real programs. Only the
kubelets are stood in for: no container runs, and a GPU is a number on a Node.
"""
