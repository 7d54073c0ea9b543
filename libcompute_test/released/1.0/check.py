"""Runs the programs of release 1.0, and its command line and stored formats.

COMPUTE_BIN names the folder of `compute`, and RELEASED_BIN that of the programs. The samples of the
cache, the trace and the wire were written by release 1.0 on Oclgrind 21.10.
"""

import json
import os
import pathlib
import shutil
import socket
import struct
import subprocess
import tempfile
import threading
import unittest

import numpy as np
from PIL import Image

COMPUTE = pathlib.Path(os.environ["COMPUTE_BIN"]).resolve() / "compute"
PROGRAMS = pathlib.Path(os.environ["RELEASED_BIN"]).resolve()
SAMPLES = pathlib.Path(__file__).resolve().parent / "formats"
SQUARE = np.array([[1, 2], [3, 4]], np.int32)


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        np.save("a.npy", SQUARE)

    def call(self, *words, status=0, **env):
        done = subprocess.run(list(map(str, words)), text=True, capture_output=True,
                              env={**os.environ, **env}, timeout=600)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def prints(self, words, *numbers):
        self.assertEqual([float(x) for x in self.call(COMPUTE, *words).stdout.split()], list(numbers))

    def serve(self, *words):
        server = subprocess.Popen([COMPUTE, "serve", "--port", "0", *words], text=True,
                                  stdout=subprocess.PIPE)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        return server.stdout.readline().removeprefix("listening on ").strip()


class Programs(InFolder):
    def passes(self, name, *words):
        self.assertEqual(self.call(PROGRAMS / f"released-{name}", *words).stdout, "passed\n")

    def test_kernels(self):
        self.passes("kernels", SAMPLES)

    def test_algorithms(self):
        self.passes("algorithms")

    def test_cluster_with_the_sample_manifest(self):
        self.passes("cluster", self.serve("--kernels", SAMPLES / "kernels"))

    def test_cluster_over_tls(self):
        self.call("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                  "-nodes", "-subj", "/CN=node", "-addext", "subjectAltName=IP:127.0.0.1",
                  "-keyout", "key.pem", "-out", "node.pem")
        tls = ["--tls-cert", "node.pem", "--tls-key", "key.pem", "--tls-ca", "node.pem"]
        address = self.serve("--kernels", SAMPLES / "kernels", *tls)
        self.passes("cluster", address, "node.pem", "key.pem", "node.pem")
        self.assertIn(address, self.call(COMPUTE, "devices", "--node", address, *tls).stdout)
        self.prints(["matmul", "a.npy", "a.npy", "--node", address, *tls], 7, 10, 15, 22)


class CommandLine(InFolder):
    def test_statuses(self):
        self.assertRegex(self.call(COMPUTE, "--version").stdout, r"\d+\.\d+\.\d+")
        self.assertIn("matmul", self.call(COMPUTE, "--help").stdout)
        self.call(COMPUTE, "matmul", "absent.npy", "a.npy", status=1)
        self.call(COMPUTE, "juggle", status=2)

    def test_devices_and_settings(self):
        settings = ["device=0", "cache-dir=cache", "cache-size=0", "pool-size=0", "memory-limit=0",
                    "poll-time=1us", "in-place=false", "strategy=auto", "replay=emulated",
                    "node-timeout=5s", "trace=trace.json", "check=true"]
        listed = self.call(COMPUTE, "devices", "--json", *(f"--compute.{x}" for x in settings))
        first = json.loads(listed.stdout)[0]
        self.assertTrue(first["default"])
        self.assertLessEqual(set("""index node default name type vendor profile version
            language_version driver_version available fp64 images shares_host_memory compute_units
            clock_mhz vector_width global_memory max_allocation local_memory constant_memory
            alignment max_group_size max_local_size max_image_2d max_image_3d extensions
            platform""".split()), set(first))
        self.assertIn("* 0:", self.call(COMPUTE, "devices", "--device", "0").stdout)
        self.assertIn("* 0:", self.call(COMPUTE, "devices", COMPUTE_DEVICE="0").stdout)

    def test_run(self):
        pathlib.Path("k.cl").write_text("""
            #include "scale.cl"
            kernel void every(global int* x, global int* y, local int* l, global int* s, int2 v) {
              size_t i = get_global_id(0);
              *l = *s = v.y;
              y[i - 1] = x[i] += *l + *s + STEP;
            }
            kernel void copy(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
              int2 at = (int2)(get_global_id(0), get_global_id(1));
              write_imagef(to, at, read_imagef(from, how, at));
            }
            kernel void past(global int* x) { x[4] = 1; }""")
        run = ["run", "k.cl", "-D", "STEP=100", "-I", SAMPLES / "kernels"]
        self.prints([*run, "scale", "in:a.npy", "out:-", "0x3", 1], 3, 6, 9, 0)
        self.call(COMPUTE, *run, "every", "--global", 1, "--local", 1, "--offset", 1, "--repeat", 2,
                  "inout:a.npy:x.npy", "out:y.npy:2", "local:1", "scratch:1", "0,5")
        self.assertEqual(np.load("x.npy").tolist(), [[1, 112], [3, 4]])
        self.assertEqual(np.load("y.npy").tolist(), [112, 0])
        Image.new("L", (3, 2), 77).save("in.jpg", quality=100)
        self.call(COMPUTE, *run, "copy", "in:in.jpg", "sampler:nearest,clamp_to_edge", "out:out.png")
        with Image.open("out.png") as picture:
            self.assertEqual(np.asarray(picture).tolist(), [[77] * 3] * 2)
        self.call(COMPUTE, *run, "past", "inout:a.npy:x.npy", status=1, COMPUTE_CHECK="1")

    def test_matmul(self):
        self.call(COMPUTE, "matmul", "a.npy", "a.npy", "--out", "c.npy")
        np.testing.assert_array_equal(np.load("c.npy"), SQUARE @ SQUARE)
        self.prints(["matmul", "a.npy", "a.npy", "--reduce", "sum"], 54)
        self.assertIn("FLOP/s", self.call(COMPUTE, "matmul", "--size", 8, "--precision", "tf32x3").stdout)

    def test_eval(self):
        pathlib.Path("script").write_text("k * _1 + t[1]")
        bound = ["--file", "script", "a.npy", "--let", "k=2", "--let", "t=0,1"]
        self.prints(["eval", *bound, "--real", "float", "--fast-math", "--reduce", "max"], 9)
        self.call(COMPUTE, "eval", *bound, "--host", "--step-limit", 1, "--out", "r.npy")
        np.testing.assert_array_equal(np.load("r.npy"), 2 * SQUARE + 1)
        self.assertIn("transform(", self.call(COMPUTE, "eval", "-_1", "a.npy", "--emit").stdout)

    def test_serve(self):
        address = self.serve("--bind", "127.0.0.1", "--allow-source", "--client-memory", "2000000",
                             "--client-requests", "9", "--max-clients", "2", "--client-timeout", "99",
                             "--drain-time", "1")
        self.prints(["matmul", "a.npy", "a.npy", "--node", address], 7, 10, 15, 22)

    def test_tune(self):
        self.call(COMPUTE, "tune", "--seconds", 1, "--only", "scan.32", "--verbose", COMPUTE_CACHE_DIR="cache")
        self.assertEqual(len(list(pathlib.Path("cache").glob("*.tuning"))), 1)


def read_frame(stream):
    """Returns the next frame that is no heartbeat."""
    while True:
        header = stream.read(32)
        if size := struct.unpack(">I", header[4:8])[0]:
            return header + stream.read(size)


class Formats(InFolder):
    def test_cache_entry(self):
        shutil.copytree(SAMPLES / "cache", "cache")
        cache = {"COMPUTE_CACHE_DIR": "cache"}
        self.assertIn("scale.cl: scale", self.call(COMPUTE, "cache", "list", **cache).stdout)
        self.call(COMPUTE, "cache", "clear", **cache)
        self.assertEqual(list(pathlib.Path("cache").glob("*.program")), [])

    def test_tuning_file(self):
        shutil.copytree(SAMPLES / "cache", "cache")
        words = ["oclgrind", COMPUTE, "eval", "_1", "a.npy", "--reduce", "sum", "--device", "Oclgrind"]
        # A later Oclgrind is another driver, which is found only in a file that was understood.
        self.assertRegex(self.call(*words, COMPUTE_CACHE_DIR="cache").stderr, r"\A\Z|another driver")
        with next(pathlib.Path("cache").glob("*.tuning")).open("a") as sample:
            sample.write("more")
        self.assertIn("damaged", self.call(*words, COMPUTE_CACHE_DIR="cache").stderr)

    def test_trace(self):
        def kinds(path):
            return {(event["ph"], event.get("cat"), *sorted(event), *sorted(event.get("args", {})))
                    for event in json.loads(pathlib.Path(path).read_text())}

        self.call(COMPUTE, "run", SAMPLES / "kernels/scale.cl", "scale", "in:a.npy", "out:-", 2, 1,
                  "--compute.in-place=false", COMPUTE_TRACE="trace.json")
        self.assertLessEqual(kinds(SAMPLES / "trace.json"), kinds("trace.json"))

    def play(self, side, connection):
        """Sends one side's frames of the sample. Returns the other's last, as recorded and as read."""
        with connection, connection.makefile("rb") as stream:
            for sender, text in map(str.split, (SAMPLES / "wire.txt").read_text().splitlines()):
                if sender == side:
                    connection.sendall(bytes.fromhex(text))
                else:
                    last = bytes.fromhex(text), read_frame(stream)
            if side == "server":
                stream.read()
        return last

    def test_wire_from_a_client_of_this_release(self):
        port = int(self.serve().split(":")[1])
        recorded, read = self.play("client", socket.create_connection(("127.0.0.1", port), 300))
        self.assertEqual(read, recorded)
        self.assertTrue(read.endswith((SQUARE @ SQUARE).tobytes()))

    def test_wire_from_a_server_of_this_release(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=lambda: self.play("server", listener.accept()[0]), daemon=True).start()
            self.prints(["matmul", "a.npy", "a.npy", "--node", f"127.0.0.1:{listener.getsockname()[1]}"],
                        7, 10, 15, 22)


if __name__ == "__main__":
    unittest.main()
