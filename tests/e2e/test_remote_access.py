"""TLS, tokens, client certificates and roles."""

import contextlib
import json
import stat

import grpc
import pytest
from google.protobuf import descriptor_pool
from harness import ROOT, TIMEOUT, Daemon, pb, run_program, wait_until
from harness.calls import Requests
from harness.remote import OWN_CONNECTION, access_of, grpcurl, make_certificate, tls_channel

TLS = ["--listen", "127.0.0.1:0"]
PLAIN = ["--listen", "plain://127.0.0.1:0"]
SUBMIT, ADMIN, OTHER = (f"{name}-0123456789abcdef" for name in ("submit", "admin", "other"))
TOKENS = "auth: {submit_tokens: submit, admin_tokens: admin}"
TOKEN_FILES = {"submit": SUBMIT, "admin": ADMIN}

ADMIN_ONLY = {"DeleteJob", "UpdatePool", "PausePool", "ResumePool", "Backup"}
METHODS = [
    f"/{service.full_name}/{method.name}"
    for file in sorted((ROOT / "proto/cleave/v1").glob("*.proto"))
    for service in descriptor_pool.Default()
    .FindFileByName(f"cleave/v1/{file.name}")
    .services_by_name.values()
    for method in service.methods
] + [
    "/grpc.health.v1.Health/Watch",
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]


def code_of(channel, method, token=None):
    """How a call with one empty message begins."""
    metadata = [("authorization", f"Bearer {token}")] if token else []
    call = channel.stream_stream(method)(iter([b""]), metadata=metadata, timeout=TIMEOUT)
    try:
        next(call, None)
    except grpc.RpcError as error:
        return error.code().name
    return "OK"


def role_of(channel, token=None):
    """Or "no connection"."""
    return {
        "UNAVAILABLE": "no connection",
        "UNAUTHENTICATED": "none",
        "PERMISSION_DENIED": "submit",
        "INVALID_ARGUMENT": "admin",
    }[code_of(channel, "/cleave.v1.Jobs/DeleteJob", token)]


def plain_channel(d):
    return grpc.insecure_channel(d.tcp_addresses[-1].removeprefix("plain://"), OWN_CONNECTION)


@pytest.fixture(scope="module")
def guarded():
    with Daemon(TOKENS, args=TLS + PLAIN, files=TOKEN_FILES) as d:
        yield {"tls": tls_channel(**access_of(d)), "plain": plain_channel(d)}


@pytest.mark.parametrize("transport", ["tls", "plain"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_needs_its_role(guarded, transport, method):
    channel = guarded[transport]
    for wrong in (None, OTHER, ADMIN[:-1], ADMIN + "0"):
        assert code_of(channel, method, wrong) == "UNAUTHENTICATED"
    let_in = code_of(channel, method, ADMIN)
    assert let_in in {"OK", "INVALID_ARGUMENT", "NOT_FOUND"}
    admin_only = method.rpartition("/")[2] in ADMIN_ONLY
    assert code_of(channel, method, SUBMIT) == ("PERMISSION_DENIED" if admin_only else let_in)


def test_a_health_check_needs_no_role(guarded):
    assert code_of(guarded["tls"], "/grpc.health.v1.Health/Check") == "OK"


def test_strangers_calls_are_bounded_apart_from_clients(daemon):
    d = daemon(TOKENS + "\nlimits: {calls: 200}", args=PLAIN, files=TOKEN_FILES)
    channel, check = plain_channel(d), "/grpc.health.v1.Health/Check"
    with contextlib.ExitStack() as stack:
        silent = (stack.enter_context(Requests()) for _ in range(257))
        calls = [channel.stream_unary(check).future(requests) for requests in silent]
        d.wait_for_metric("cleave_rpcs_total", 1, method="Check")
        [refusal] = wait_until(lambda: [call.exception() for call in calls if call.done()])
        assert "256 calls without credentials" in refusal.details()
        assert code_of(channel, check, SUBMIT) == "OK"
        assert role_of(channel, SUBMIT) == "submit"


def test_the_access_file_is_all_that_a_client_needs(daemon):
    d = daemon("log: {level: debug}", args=TLS)
    access = access_of(d)
    assert access["server"] == d.tcp_addresses[0]
    request = pb.SubmitJobRequest(spec={"kind": "echo", "input": b"far"}, wait=True)
    assert pb.JobsStub(tls_channel(**access)).SubmitJob(request, timeout=TIMEOUT).output == b"far"
    assert role_of(tls_channel(**access)) == "admin"
    assert role_of(tls_channel(**access | {"token": None})) == "none"
    assert role_of(grpc.insecure_channel(access["server"], OWN_CONNECTION)) == "no connection"
    for name in ("access.yaml", "token", "server.pem", "cleave.sock"):
        assert stat.S_IMODE((d.data_dir / name).stat().st_mode) == 0o600

    scrape = d.metrics().text
    d.restart()
    assert access_of(d) == access | {"server": d.tcp_addresses[0]}
    assert access["token"] not in d.log + scrape


def test_grpcurl_uses_the_same_credentials(daemon):
    d = daemon(args=TLS)
    access = access_of(d)
    (d.dir / "ca.pem").write_text(access["ca"])
    tls = ["-cacert", d.dir / "ca.pem", "-authority", access["server_name"]]
    token = ["-expand-headers", "-H", "authorization: Bearer ${TOKEN}"]
    call = [access["server"], "cleave.v1.Server/GetStatus"]
    assert json.loads(grpcurl(*tls, *token, *call, env={"TOKEN": access["token"]}).stdout)[
        "version"
    ]
    assert "Unauthenticated" in grpcurl(*tls, *call).stderr


def test_what_the_daemon_made_is_made_again_when_removed(daemon):
    d = daemon(args=TLS)
    old = access_of(d)
    connected = tls_channel(**old)
    assert role_of(connected) == "admin"
    (d.data_dir / "token").unlink()
    (d.data_dir / "server.pem").unlink()
    assert d.reload()
    assert role_of(connected) == "none"
    assert role_of(tls_channel(**old)) == "no connection"
    assert role_of(tls_channel(**access_of(d))) == "admin"


def test_tokens_rotate_whole_or_not_at_all(daemon):
    d = daemon(TOKENS, args=TLS, files=TOKEN_FILES)
    channel = tls_channel(**access_of(d))

    def roles():
        return [role_of(channel, token) for token in (SUBMIT, ADMIN, OTHER)]

    assert roles() == ["submit", "admin", "none"]
    (d.dir / "admin").write_bytes(f"\ufeff# since today\r  {OTHER} \r\n\r\n{SUBMIT}".encode())
    (d.dir / "submit").write_text(f"{SUBMIT}\nhush hush-0123456789\n")
    assert not d.reload()
    d.wait_for_log("submit:2: a token is")
    (d.dir / "submit").write_text("")
    assert not d.reload(TOKENS + "\nkinds: {sort: {pool: io}}")
    assert roles() == ["submit", "admin", "none"]
    assert d.reload(TOKENS)
    assert roles() == ["admin", "none", "admin"]
    assert "0123456789" not in d.log


def test_operators_certificates_and_client_certificates_rotate(daemon):
    config = """
        tls: {{cert: {0}.crt, key: {0}.key, client_ca: {1}.crt}}
        auth: {{admin_clients: [root]}}
    """
    d = daemon(config.format("one", "ca"), args=TLS, start=False)
    ca, next_ca = (make_certificate(d.dir, name)["cert"] for name in ("ca", "next"))
    make_certificate(d.dir, "one", "ca")
    make_certificate(d.dir, "two", "next")
    alice, root = (make_certificate(d.dir, name, "ca") for name in ("alice", "root"))
    next_root = make_certificate(d.dir, "root", "next")
    d.start()
    assert not (d.data_dir / "access.yaml").exists()

    before = {"server": d.tcp_addresses[0], "ca": ca, "server_name": "one"}
    connected = tls_channel(**before, **root)
    assert role_of(connected) == "admin"
    assert role_of(tls_channel(**before, **alice)) == "submit"
    assert role_of(tls_channel(**before)) == "none"
    assert role_of(tls_channel(**before, **next_root)) == "no connection"

    assert d.reload(config.format("two", "next"))
    after = before | {"ca": next_ca, "server_name": "two"}
    assert role_of(connected) == "none"
    assert role_of(tls_channel(**after, **next_root)) == "admin"
    assert role_of(tls_channel(**after, **root)) == "no connection"


def test_pem_files_may_come_from_windows(daemon):
    d = daemon("tls: {cert: own.crt, key: own.key}", args=TLS, start=False)
    own = make_certificate(d.dir, "own")
    for name, text in {"own.crt": own["cert"], "own.key": own["key"]}.items():
        (d.dir / name).write_bytes(("\ufeff" + text.strip().replace("\n", "\r\n")).encode())
    d.start()
    assert role_of(tls_channel(**access_of(d), ca=own["cert"], server_name="own")) == "admin"


@pytest.mark.parametrize(
    ("config", "saying"),
    [
        ("tls: {cert: a.crt}", "both cert and key"),
        ("tls: {cert: a.crt, key: b.key}", "b.key is not the key of"),
        ("tls: {cert: a.key, key: a.key}", "a.key holds no PEM certificate"),
        ("tls: {cert: a.crt, key: a.crt}", "a.crt holds no PEM private key"),
        ("tls: {client_ca: gone.crt}", "gone.crt"),
        ("auth: {admin_clients: [root]}", "needs tls.client_ca"),
        ("auth: {admin_tokens: a.key}", "a.key:1: a token is"),
    ],
)
def test_bad_credentials_are_named_and_never_quoted(tmp_path, config, saying):
    key = make_certificate(tmp_path, "a")["key"]
    make_certificate(tmp_path, "b")
    (tmp_path / "cleave.yaml").write_text(config)
    result = run_program("cleaved", "--check", "--config", tmp_path / "cleave.yaml", status=2)
    assert saying in result.stderr
    assert key.splitlines()[1] not in result.stderr


def test_open_access_is_asked_for_by_name(daemon):
    d = daemon("{}", args=TLS + PLAIN)
    tls, plain = tls_channel(**access_of(d) | {"token": None}), plain_channel(d)
    assert (role_of(tls), role_of(plain)) == ("none", "admin")
    d.wait_for_log("anyone who can reach plain://.* has the admin role")
    assert d.reload("auth: {anonymous: submit}")
    assert (role_of(tls), role_of(plain)) == ("submit", "submit")
    assert role_of(tls, access_of(d)["token"]) == "admin"
