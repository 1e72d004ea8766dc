"""Terminate TLS in front of a ClickHouse, once for each kind of certificate, until standard input closes.

    tls_front.py FOLDER HTTP_PORT

The certificates are written to FOLDER, and the port of each front is printed as one line of JSON.
"""

import contextlib
import datetime
import json
import select
import socket
import ssl
import sys
import threading
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

FOLDER, BACKEND = Path(sys.argv[1]), ("127.0.0.1", int(sys.argv[2]))
NOW = datetime.datetime.now(datetime.timezone.utc)


def issue(file, name, issuer=None, days=365):
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, file)])
    issuer_name, issuer_key = issuer or (subject, key)
    certificate = (
        x509.CertificateBuilder(issuer_name, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(NOW - datetime.timedelta(days=100))
        .not_valid_after(NOW + datetime.timedelta(days=days))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .add_extension(x509.BasicConstraints(ca=issuer is None, path_length=None), critical=True)
        .sign(issuer_key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (FOLDER / f"{file}.pem").write_bytes(certificate.public_bytes(pem))
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (FOLDER / f"{file}.key").write_bytes(private)
    return subject, key


def relay(context, client):
    with contextlib.suppress(OSError), client:
        secured = context.wrap_socket(client.dup(), server_side=True, do_handshake_on_connect=False)
        try:
            secured.do_handshake()
        except ssl.SSLError:
            # Closing with unread bytes would reset the connection, and the client would lose the alert.
            client.shutdown(socket.SHUT_WR)
            while client.recv(65536):
                pass
            return
        with secured, socket.create_connection(BACKEND) as server:
            while True:
                source = secured if secured.pending() else select.select([secured, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                (server if source is secured else secured).sendall(data)


def serve(file, wants_client_certificate=False, only_name=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / f"{file}.pem", FOLDER / f"{file}.key")
    if wants_client_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(FOLDER / "ca.pem")
    if only_name:
        context.sni_callback = lambda _, name, __: (
            None if name == only_name else ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME
        )
    listener = socket.create_server(("127.0.0.1", 0))

    def accept():
        while True:
            threading.Thread(target=relay, args=(context, listener.accept()[0]), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    return listener.getsockname()[1]


ca = issue("ca", "ca.test")
issue("server", "localhost", ca)
issue("expired", "localhost", ca, days=-10)
issue("expiring", "localhost", ca, days=10)
issue("named", "warehouse.test", ca)
issue("client", "airflow", ca)
issue("own", "localhost")
issue("own_expired", "localhost", days=-10)
ports = {file: serve(file) for file in ("server", "expired", "expiring", "named", "own", "own_expired")}
ports["mutual"] = serve("server", wants_client_certificate=True)
ports["sni"] = serve("named", only_name="warehouse.test")
print(json.dumps(ports), flush=True)
sys.stdin.read()
