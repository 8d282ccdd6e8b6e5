"""Reaching a daemon over TLS, and certificates to do it with."""

import shutil
import subprocess

import grpc
import pytest
import yaml

from .programs import environment
from .waiting import TIMEOUT

# Each channel makes its own connection, and never through a proxy.
OWN_CONNECTION = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]


def access_of(daemon):
    return yaml.safe_load((daemon.data_dir / "access.yaml").read_text())


def tls_channel(server, ca, server_name="cleave", token=None, cert=None, key=None):
    """Takes the keys of access.yaml."""
    credentials = grpc.ssl_channel_credentials(*(pem and pem.encode() for pem in (ca, key, cert)))
    if token:
        by_token = grpc.access_token_call_credentials(token)
        credentials = grpc.composite_channel_credentials(credentials, by_token)
    options = [("grpc.ssl_target_name_override", server_name), *OWN_CONNECTION]
    return grpc.secure_channel(server, credentials, options)


def make_certificate(folder, name, signer=None):
    """Writes `name`.crt and `name`.key, and returns their texts as `cert` and `key`."""
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if signer:
        command += ["-CA", f"{signer}.crt", "-CAkey", f"{signer}.key"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {
        "cert": (folder / f"{name}.crt").read_text(),
        "key": (folder / f"{name}.key").read_text(),
    }


def grpcurl(*args, env=None):
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not installed")
    command = ["grpcurl", *map(str, args)]
    return subprocess.run(
        command, capture_output=True, text=True, env=environment(env), timeout=TIMEOUT
    )
