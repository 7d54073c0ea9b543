"""Tests compute serve and --node. All connections are to servers that a test starts on loopback."""

import json
import os
import pathlib
import signal
import socket
import ssl
import struct
import subprocess
import threading
import unittest

import numpy as np

from program import BIN, ProgramTest

SERVER_HANDSHAKE, CLIENT_HANDSHAKE, DIRECT_MESSAGE, ROUTED_MESSAGE = range(4)


def frame(operation, payload, flags=0, length=None, data=0, receiver=0):
    size = len(payload) if length is None else length
    return struct.pack(">BxxBIQQQ", operation, flags, size, data, 0, receiver) + payload


def greeting(version=1):
    return struct.pack("<Q10sQ", 10, b"libcompute", version)


def read_all(connection):
    """Returns what arrives until the server closes."""
    data = b""
    try:
        while more := connection.recv(65536):
            data += more
    except (ConnectionError, ssl.SSLError):
        pass
    return data


class ServeTest(ProgramTest):
    def serve(self, *words):
        process = subprocess.Popen([BIN / "compute", "serve", "--port", "0", *words], text=True,
                                   cwd=self.folder, stdout=subprocess.PIPE)
        self.addCleanup(process.stdout.close)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        line = process.stdout.readline()
        self.assertRegex(line, r"^listening on 127\.0\.0\.1:\d+\n$")
        return process, line.split()[-1]

    def dial(self, address):
        connection = socket.create_connection(("127.0.0.1", int(address.split(":")[1])), 120)
        self.addCleanup(connection.close)
        return connection

    def is_served(self, connection):
        """Asks to read no buffer, which a server answers with an error."""
        connection.sendall(frame(DIRECT_MESSAGE, bytes(9) + b"\x08" + bytes(32), receiver=1))
        answer = b""
        while b"malformed" not in answer:
            more = connection.recv(65536)
            self.assertNotEqual(more, b"")
            answer += more

    def multiplies(self, *words, env=None):
        generator = np.random.default_rng(7)
        a = generator.integers(-4, 5, (523, 401)).astype(np.float32)
        b = generator.integers(-4, 5, (401, 397)).astype(np.float32)
        self.save("a.npy", a)
        self.save("b.npy", b)
        self.start("matmul", "a.npy", "b.npy", "--out", "c.npy", *words, env=env)
        self.holds("c.npy", a @ b)


class Nodes(ServeTest):
    def test_lists_and_multiplies_on_nodes_alone(self):
        (first, one), (_, other) = self.serve(), self.serve()
        nodes = ["--node", one, "--node", other]
        local = json.loads(self.start("devices", "--json").stdout)
        os.mkdir(self.folder / "none")
        no_driver = {"OCL_ICD_VENDORS": str(self.folder / "none")}
        listed = json.loads(self.start("devices", "--json", *nodes, env=no_driver).stdout)
        self.assertEqual([(x["node"], x["name"]) for x in listed],
                         [(node, x["name"]) for node in (one, other) for x in local])
        self.assertIn(f"node {other}\n", self.start("devices", *nodes).stdout)
        self.multiplies(*nodes, env=no_driver)
        example = self.start(self.serve("--allow-source")[1], program="example-nodes")
        self.assertEqual(int(example.stdout), sum(x * x for x in range(100_000)))
        first.send_signal(signal.SIGTERM)
        self.assertEqual(first.wait(120), 0)
        self.refuses(1, ["devices", "--node", one], one, "nothing listens")

    def test_refuses_wrong_usage(self):
        self.refuses(2, ["devices", "--node", "127.0.0.1"], "HOST:PORT")
        self.refuses(2, ["devices", "--node", "127.0.0.1:70000"], "HOST:PORT")
        self.refuses(2, ["serve", "--port", "65536"], "--port")
        self.refuses(2, ["serve", "--tls-cert", "a.pem"], "--tls-key")
        self.refuses(1, ["serve", "--port", "0", "--bind", "0.0.0.0"], "loopback", "TLS")
        self.refuses(1, ["serve", "--port", "0", "--kernels", "absent"], "absent")
        self.refuses(1, ["serve", "--port", self.serve()[1].split(":")[1]], "in use")

    def test_garbage_disturbs_nobody(self):
        _, address = self.serve()
        hello = frame(CLIENT_HANDSHAKE, greeting())
        bystander = self.dial(address)
        bystander.sendall(hello)
        for garbage in (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
                        np.random.default_rng(1).bytes(4096),
                        frame(CLIENT_HANDSHAKE, b"", length=2**32 - 1),
                        frame(CLIENT_HANDSHAKE, b"another application"),
                        frame(DIRECT_MESSAGE, b"before the handshake", receiver=1),
                        hello + hello,
                        hello + frame(DIRECT_MESSAGE, b"\xff" * 64, receiver=1),
                        # What CAF's remote spawn and lookups use, and its relaying.
                        hello + frame(DIRECT_MESSAGE, b"x", flags=1, receiver=2),
                        hello + frame(ROUTED_MESSAGE, b"x", receiver=1)):
            connection = self.dial(address)
            connection.sendall(garbage)
            answer = read_all(connection)
            self.assertTrue(garbage.startswith(hello) or answer == b"")
            self.is_served(bystander)
        self.multiplies("--node", address)

    def test_versions_refuse_each_other(self):
        connection = self.dial(self.serve()[1])
        connection.sendall(frame(CLIENT_HANDSHAKE, greeting(2)))
        self.assertEqual(connection.makefile("rb").read(58)[32:], greeting(1))
        connection.sendall(frame(DIRECT_MESSAGE, bytes(42), receiver=1))
        self.assertNotIn(b"OpenCL", read_all(connection))

        def newer_server(listener):
            with listener.accept()[0] as client:
                client.sendall(frame(SERVER_HANDSHAKE, greeting(3), data=1))
                read_all(client)

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=newer_server, args=[listener], daemon=True).start()
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            self.refuses(1, ["devices", "--node", address], "version 3")


class Manifests(ServeTest):
    def test_opens_each_version(self):
        here = pathlib.Path(__file__).resolve().parent
        for folder in here.parent.glob("released/*/formats/kernels"):
            self.multiplies("--node", self.serve("--kernels", str(folder))[1])

    def test_refuses_kernels_without_a_sound_manifest(self):
        self.write("k/fill.cl", "kernel void fill(global int* x) { x[get_global_id(0)] = 1; }")
        words = ["serve", "--port", "0", "--kernels", "k"]
        self.refuses(1, words, "fill.cl", "no manifest")
        parameter = {"name": "x", "role": "out", "length": "global_0"}

        def manifest(version=1, name="fill", **changes):
            kernel = {"range": {"global": [[1, 9]]}, "parameters": [parameter], **changes}
            return json.dumps({"version": version, "kernels": {name: kernel}})

        for text, reason in (
                ("{", "parse error"),
                ("[" * 100000, "nested deeper"),
                ('{"version": 1, "version": 1}', "repeats the key 'version'"),
                (manifest(version=3), "version 3"),
                (manifest(independent=True), "need a manifest of version 2"),
                (manifest(parameters=[{"name": "x", "role": "element_count"}]), "of version 2"),
                (manifest(2, parameters=[{"name": "x", "role": "element_count"}]), "no role"),
                (manifest(2, independent=1), "true or false"),
                (manifest(2, independent=True, range={"global": [[1, 9]] * 2}), "one dimension"),
                (manifest(name="other"), "no manifest"),
                (manifest(require=["0"]), "unknown key 'require'"),
                (manifest(range={"global": [[9, 1]]}), "in order"),
                (manifest(parameters=[]), "0 parameters"),
                (manifest(parameters=[{"name": "x", "role": "out"}]), "needs one length"),
                (manifest(parameters=[{**parameter, "role": "scalar"}]), "no role"),
                (manifest(parameters=[{**parameter, "length": "local_0"}]), "local_0"),
                (manifest(parameters=[{**parameter, "length": "1 +"}]), "1 +")):
            self.write("k/fill.json", text)
            self.refuses(1, words, "fill.json", reason)
        self.write("k/fill.json", manifest())
        self.serve("--kernels", "k")


class Tls(ServeTest):
    def openssl(self, *words):
        subprocess.run(["openssl", *words], cwd=self.folder, check=True, capture_output=True)

    def request(self, name, *words):
        self.openssl("req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                     "-subj", f"/CN={name}", "-keyout", f"{name}.key", *words)

    def issue(self, name, usage, authority="ca", days=1, host="127.0.0.1"):
        """Returns the options of a node with a new certificate, which trusts ca.pem."""
        self.request(name, "-out", f"{name}.csr")
        self.write("extensions", f"extendedKeyUsage={usage}\nsubjectAltName=IP:{host}\n")
        self.openssl("x509", "-req", "-in", f"{name}.csr", "-CA", f"{authority}.pem", "-CAkey",
                     f"{authority}.key", "-CAcreateserial", "-days", str(days), "-extfile",
                     "extensions", "-out", f"{name}.pem")
        return ["--tls-cert", f"{name}.pem", "--tls-key", f"{name}.key", "--tls-ca", "ca.pem"]

    def setUp(self):
        super().setUp()
        for name in ("ca", "other"):
            self.request(name, "-x509", "-days", "1", "-out", f"{name}.pem")
        self.client = self.issue("client", "clientAuth")

    def greet(self, address, name):
        context = ssl.create_default_context(cafile=self.folder / "ca.pem")
        if name:
            context.load_cert_chain(self.folder / f"{name}.pem", self.folder / f"{name}.key")
        connection = context.wrap_socket(self.dial(address), server_hostname="127.0.0.1")
        self.addCleanup(connection.close)
        connection.sendall(frame(CLIENT_HANDSHAKE, greeting()))
        return connection

    def test_only_a_valid_client_gets_anything(self):
        _, address = self.serve(*self.issue("server", "serverAuth"))
        bystander = self.greet(address, "client")
        self.assertIn(b"libcompute", bystander.recv(65536))
        strangers = {None: [], "expired": self.issue("expired", "clientAuth", days=-1),
                     "foreign": self.issue("foreign", "clientAuth", "other")}
        for name, options in strangers.items():
            self.refuses(1, ["devices", "--node", address, *options], "handshake")
            try:
                self.assertEqual(read_all(self.greet(address, name)), b"")
            except (ConnectionError, ssl.SSLError):
                pass
            self.is_served(bystander)
        self.multiplies("--node", address, *self.client)

    def test_the_client_refuses_a_wrong_server(self):
        for options, reason in (
                (self.issue("foreign", "serverAuth", "other"), "not trusted"),
                (self.issue("expired", "serverAuth", days=-1), "expired"),
                (self.issue("elsewhere", "serverAuth", host="127.0.0.2"), "not for 127.0.0.1"),
                (self.client, "purpose"),
                ([], "TLS handshake")):
            self.refuses(1, ["devices", "--node", self.serve(*options)[1], *self.client], reason)

    def test_refuses_unusable_files(self):
        self.refuses(1, ["serve", *self.client[:3], "ca.key", *self.client[4:]], "ca.key")
        self.refuses(1, ["serve", *self.client[:5], "absent.pem"], "absent.pem")


if __name__ == "__main__":
    unittest.main()
