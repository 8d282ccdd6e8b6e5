"""A real Kubernetes API server on loopback. It has no nodes, so it checks objects and runs none."""

import contextlib
import json
import os
import secrets
import subprocess

from harness import wait_until
from servers import free_port, running


class Cluster:
    def __init__(self, kubeconfig):
        self._env = os.environ | {"KUBECONFIG": str(kubeconfig), "no_proxy": "127.0.0.1"}
        self._env["KUBECACHEDIR"] = str(kubeconfig.parent / "cache")

    def run(self, *command, input="", check=True):
        result = subprocess.run(command, input=input, env=self._env, capture_output=True, text=True)
        assert not check or result.returncode == 0, result.stderr
        return result

    def define(self, group, kind):
        """A custom resource that takes any fields."""
        plural = f"{kind.lower()}s"
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        version = {
            "name": "v1",
            "served": True,
            "storage": True,
            "schema": {"openAPIV3Schema": schema},
        }
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [version],
            },
        }
        self.run("kubectl", "create", "--filename=-", input=json.dumps(definition))
        wait_until(lambda: self.run("kubectl", "get", plural, check=False).returncode == 0, kind)


@contextlib.contextmanager
def api_server(folder):
    client_url, peer_url, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(
        ["openssl", "ecparam", "-genkey", "-name", "prime256v1", "-noout", "-out", folder / "key"],
        check=True,
    )
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
    etcd = [
        "etcd",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
    ]
    api = [
        "kube-apiserver",
        f"--etcd-servers={client_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--cert-dir=.",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=test",
        "--service-account-key-file=key",
        "--service-account-signing-key-file=key",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    with running(*etcd, cwd=folder), running(*api, cwd=folder):
        cluster = Cluster(folder / "kubeconfig")
        ready = ["kubectl", "get", "--raw=/readyz"]
        wait_until(lambda: cluster.run(*ready, check=False).returncode == 0, "the API server")
        yield cluster
