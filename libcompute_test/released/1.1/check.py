"""Runs the programs of release 1.1, and what it added to the command line and the stored formats.

COMPUTE_BIN names the folder of `compute`, and RELEASED_BIN that of the programs. formats/wire.txt is
version 2 of the protocol, between released-services and a server of this release on Oclgrind 21.10.
Each line is a sender and a frame. formats/kernels has version 2 of the manifest.
"""

import json
import os
import pathlib
import socket
import struct
import subprocess
import tempfile
import threading
import unittest

import numpy as np
import scipy.sparse

COMPUTE = pathlib.Path(os.environ["COMPUTE_BIN"]).resolve() / "compute"
PROGRAMS = pathlib.Path(os.environ["RELEASED_BIN"]).resolve()
SAMPLES = pathlib.Path(__file__).resolve().parent / "formats"
SQUARE = np.array([[1, 2], [3, 4]], np.float32)
DIRECT_MESSAGE, RELEASE = 2, 10


def next_frame(stream):
    """Leaves out heartbeats and releases, which depend on the timing."""
    while True:
        header = stream.read(32)
        frame = header + stream.read(struct.unpack(">I", header[4:8])[0])
        if len(frame) > 32 and (frame[0] != DIRECT_MESSAGE or frame[41] != RELEASE):
            return frame


class Release(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        np.save("a.npy", SQUARE)

    def call(self, *words):
        done = subprocess.run(list(map(str, words)), text=True, capture_output=True, timeout=600)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def prints(self, words, *numbers):
        self.assertEqual([float(x) for x in self.call(COMPUTE, *words).split()], list(numbers))

    def serve(self, *words):
        server = subprocess.Popen([COMPUTE, "serve", "--port", "0", *words], text=True, stdout=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        return server.stdout.readline().removeprefix("listening on ").strip()

    def test_services(self):
        self.assertEqual(self.call(PROGRAMS / "released-services"), "passed\n")

    def test_own_data_and_its_files(self):
        self.assertEqual(self.call(PROGRAMS / "released-own-data"), "passed\n")
        np.testing.assert_array_equal(np.load("w.npz")["w"], SQUARE)
        self.prints(["eval", "w + b", "--load", "w.safetensors", "--host"], 6, 7, 8, 9)

    def test_eval(self):
        np.savez("model.npz", **{"fc1.weight": SQUARE})
        scipy.sparse.save_npz("s.npz", scipy.sparse.csr_matrix(SQUARE))
        script = ["eval", "y = _1 @ `fc1.weight`; z = S @ y; sum(z)", "model.npz:fc1.weight", "--load", "model.npz",
                  "--let", "S=s.npz", "--precision", "bf16"]
        self.assertIn("launch", self.call(COMPUTE, *script, "--explain", "--archive", "r.npz", "--save", "y",
                                          "--save", "z=z.npy"))
        self.assertEqual(np.load("r.npz")["result"], 290)
        np.testing.assert_array_equal(np.load("r.npz")["y"], SQUARE @ SQUARE)
        np.testing.assert_array_equal(np.load("z.npy"), SQUARE @ SQUARE @ SQUARE)
        self.prints(["matmul", "a.npy", "a.npy", "--precision", "fp16"], 7, 10, 15, 22)

    def test_load(self):
        load = ["--clients", 2, "--seconds", 0.1, "--json"]
        for words in (["eval", "2 * _1", "a.npy", "--batching", "--out", "r.npy"],
                      ["run", SAMPLES / "kernels/negate.cl", "negate", "inout:a.npy:r.npy", "count", "--independent",
                       "--cl-std", "1.2", "--option", "-w"]):
            self.assertLessEqual(set("""requests_per_second p50_us p99_us max_us launches_per_request requests seconds
                clients device""".split()), set(json.loads(self.call(COMPUTE, *words, *load))))
        np.testing.assert_array_equal(np.load("r.npy"), -SQUARE)

    def test_manifest(self):
        self.assertRegex(self.serve("--kernels", SAMPLES / "kernels"), r":\d+$")

    def play(self, side, connection):
        """Sends one side's frames of the sample. Returns the other's."""
        frames = []
        with connection, connection.makefile("rb") as stream:
            for sender, text in map(str.split, (SAMPLES / "wire.txt").read_text().splitlines()):
                if sender == side:
                    connection.sendall(bytes.fromhex(text))
                else:
                    frames.append(next_frame(stream))
            if side == "server":
                stream.read()
        return frames

    def test_wire_from_a_client_of_this_release(self):
        port = int(self.serve().split(":")[1])
        *_, sums, product = self.play("client", socket.create_connection(("127.0.0.1", port), 300))
        self.assertEqual((sums[-8:], product[-4:]), (np.float32([9, 17]).tobytes(), np.float32(9).tobytes()))

    def test_wire_from_a_server_of_this_release(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=lambda: self.play("server", listener.accept()[0]), daemon=True).start()
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            self.assertEqual(self.call(PROGRAMS / "released-services", address), "passed\n")


if __name__ == "__main__":
    unittest.main()
