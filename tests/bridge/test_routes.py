"""The provider's ways to reach a server hold for the bridge's own requests."""

import ssl
import subprocess
import tempfile
import unittest

from proxy import proxy
from sides import HTTP_PORT, NEW, bridge

MARKED = "SELECT 1 AS marked"


class Routes(unittest.TestCase):
    def test_tls_with_a_certificate_of_ones_own(self):
        with tempfile.TemporaryDirectory() as folder:
            certificate, key = f"{folder}/certificate.pem", f"{folder}/key.pem"
            command = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
            subprocess.run([*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            with proxy(tls=context) as (port, _):
                trusting = {"secure": True, "client_kwargs": {"ca_cert": certificate}}
                self.assertEqual(NEW.hook(port=port, extra=trusting).execute(MARKED), [(1,)])
                with self.assertRaisesRegex(bridge.NetworkError, "CERTIFICATE_VERIFY_FAILED"):
                    NEW.hook(port=port, extra={"secure": True}).execute(MARKED)

    def test_an_http_proxy(self):
        with proxy() as (port, seen):
            hook = NEW.hook(extra={"client_kwargs": {"http_proxy": f"http://127.0.0.1:{port}"}})
            self.assertEqual(hook.execute(MARKED), [(1,)])
        self.assertIn(f"http://127.0.0.1:{HTTP_PORT}/?", seen[0])

    def test_a_path_before_the_server(self):
        with proxy() as (port, seen):
            NEW.hook(port=port, extra={"client_kwargs": {"proxy_path": "clickhouse"}}).execute(MARKED)
        self.assertRegex(seen[0], r"^/clickhouse\?")

    def test_a_proxy_gets_few_progress_headers(self):
        with proxy() as (port, seen):
            NEW.hook(port=port).execute(MARKED)
        self.assertIn("http_headers_progress_interval_ms=120000", seen[0])
