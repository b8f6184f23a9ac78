"""nova.conf as operators write it. It works, or one line names the cause."""

import codecs
import datetime
import ipaddress
import json
import os
import ssl
import threading

# By name: once Neutron is imported, `http.server` is eventlet's green copy of the module.
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sandbox.site import PASSWORD
from tests.support import configs

pytestmark = pytest.mark.any_profile


def assert_works(result):
    assert result.returncode in (0, 1) and "Locked servers:" in result.stdout, result


def assert_one_line(result, cause, status=2):
    assert result.returncode == status, result
    (line,) = result.stderr.splitlines()
    assert line.startswith("nova-port-lock-sync: ") and cause in line
    assert PASSWORD not in line


def test_crlf_snippets_spaces_case_and_leftover_options_work(cloud, commands, tmp_path):
    text = cloud.site.config("nova").read_text().replace(PASSWORD + "\n", "wrong\n")
    (tmp_path / "nova.conf").write_bytes(text.replace("\n", "\r\n").encode())
    snippets = tmp_path / "nova.conf.d"
    snippets.mkdir()
    (snippets / "10-secrets.conf").write_text(
        f"[neutron]\npassword =   {PASSWORD}  \n[service_user]\npassword:'{PASSWORD}'\n"
    )
    (snippets / "20-site.conf").write_text(
        "[DEFAULT]\nverbose = True\njson = True\n"
        "[port_lock]\non_failure = WARN\nservice_roles = Other , Service\n"
        "[neutron]\nregion_name = RegionOne\nvalid_interfaces = admin , public\n"
    )

    files = ["--config-file", tmp_path / "nova.conf", "--config-dir", snippets]
    assert_works(commands.run("nova-port-lock-sync", "--dry-run", *files))


BAD_FILES = {
    "a byte order mark": (codecs.BOM_UTF8 + b"[DEFAULT]\n", "byte order mark"),
    "UTF-16": ("[DEFAULT]\n".encode("utf-16"), "UTF-8"),
    "a secret with no equals sign": (f"[neutron]\npassword {PASSWORD}\n".encode(), "name = value"),
    "another service's file": (b"[DEFAULT]\n", "[api_database] connection is not set"),
    "missing": (None, "Failed to find some config files"),
}


@pytest.mark.parametrize(("content", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file(commands, tmp_path, content, cause):
    path = tmp_path / "nova.conf"
    if content is not None:
        path.write_bytes(content)

    assert_one_line(commands.run("nova-port-lock-sync", "--config-file", path), cause)


def test_a_utf8_file_in_an_ascii_locale(commands, tmp_path):
    path = tmp_path / "nova.conf"
    path.write_bytes("# Zürich\n[DEFAULT]\n".encode())
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0"}

    result = commands.run("nova-port-lock-sync", "--config-file", path, env=ascii_only)

    assert_one_line(result, "as ascii. Save it as UTF-8, and run this in a UTF-8 locale")


def test_an_unreadable_file(commands, tmp_path):
    path = tmp_path / "nova.conf"
    if os.geteuid() == 0:
        # Permissions don't stop root, but a folder does.
        path.mkdir()
    else:
        path.touch(mode=0)

    assert_one_line(commands.run("nova-port-lock-sync", "--config-file", path), str(path))


BAD_OPTIONS = {
    "no account": ({"neutron": {"auth_type": ""}}, "no [neutron] account"),
    "no auth_url": ({"neutron": {"auth_url": None}}, "auth_url"),
    "unknown auth_type": ({"neutron": {"auth_type": "pasword"}}, "pasword"),
    "wrong password": ({"neutron": {"password": "wrong"}}, "check its credentials"),
    "no domain": ({"neutron": {"user_domain_name": None}}, "[neutron] account"),
    "no service role": ({"neutron": {"username": "bob", "project_name": "lab"}}, "service role"),
    "no service tokens": (configs.NO_SERVICE_TOKENS, "send_service_user_token"),
    "wrong region": ({"neutron": {"region_name": "Mars"}}, "region_name"),
    "wrong interface": ({"neutron": {"valid_interfaces": "internal"}}, "valid_interfaces"),
    "unknown interface": ({"neutron": {"valid_interfaces": "outside"}}, "valid_interfaces"),
    "bad number": ({"port_lock": {"timeout": "10s"}}, "timeout"),
    "empty number": ({"port_lock": {"timeout": ""}}, "timeout is empty"),
    "bad flag": ({"DEFAULT": {"debug": "maybe"}}, "maybe"),
    "no log config": ({"DEFAULT": {"log_config_append": "/absent.ini"}}, "log_config_append"),
    "comment after a role": ({"port_lock": {"service_roles": "service # ok"}}, "line of its own"),
    "bad database URL": ({"api_database": {"connection": "mysql"}}, "[api_database] connection"),
}


@pytest.mark.parametrize(("overrides", "cause"), BAD_OPTIONS.values(), ids=BAD_OPTIONS)
def test_a_bad_option(cloud, commands, tmp_path, overrides, cause):
    path = cloud.write_config("nova", overrides, tmp_path / "nova.conf")

    assert_one_line(commands.run("nova-port-lock-sync", "--config-file", path), cause)


def self_signed(path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=private")
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(loopback, critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)


@pytest.fixture
def tls_neutron(cloud, tmp_path):
    """A TLS front for the sandbox's Neutron: its URL and its CA file."""

    class Front(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = requests.get(cloud.site.url("neutron") + self.path, headers=self.headers)
            self.send_response(answer.status_code)
            self.send_header("Content-Length", len(answer.content))
            self.end_headers()
            self.wfile.write(answer.content)

    self_signed(tmp_path / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "ca.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
        front.socket = context.wrap_socket(front.socket, server_side=True)
        threading.Thread(target=front.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{front.server_port}", tmp_path / "ca.pem"
        front.shutdown()


def test_endpoint_override_and_a_private_ca(commands, tls_neutron):
    url, ca = tls_neutron

    def sync(**options):
        return commands.sync(
            "--dry-run", overrides={"neutron": {"endpoint_override": url, **options}}
        )

    assert_works(sync(cafile=ca))
    assert_one_line(sync(), "check [neutron] cafile")
    assert_one_line(sync(cafile=ca.with_name("absent.pem")), "absent.pem")


@pytest.mark.parametrize("program", ["sync", "status"])
@pytest.mark.parametrize("case", ["bad flag", "no log config"])
def test_a_config_error_exits_with_2_and_still_prints_json(commands, program, case):
    overrides, cause = BAD_OPTIONS[case]
    args = ["--json", *commands.config_args(overrides)]
    args += ["upgrade", "check"] if program == "status" else []

    result = commands.run(f"nova-port-lock-{program}", *args)

    assert result.returncode == 2
    assert cause in str(json.loads(result.stdout))
