"""Archives, output files and signals, against NumPy and the formats' own descriptions."""

import io
import json
import os
import signal
import struct
import subprocess
import time
import unittest
import zipfile

import numpy as np

from program import BIN, ProgramTest

DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1",
          "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1", "BOOL": "?", "C64": "<c8"}
W = np.arange(6, dtype=np.float32).reshape(3, 2)
B = np.array([10, 20], np.float32)
X = np.array([[1, 2, 3]], np.float32)


def framed(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def safetensors(arrays):
    """An array may be a pair of a dtype's name and the bits."""
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, values in arrays.items():
        dtype, values = values if isinstance(values, tuple) else (
            next(x for x in DTYPES if np.dtype(DTYPES[x]) == values.dtype), values)
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(data), len(data) + values.nbytes]}
        data += values.tobytes()
    return framed(header, data)


def read_safetensors(path):
    whole = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", whole)[0]
    return {name: np.frombuffer(whole[start:][slice(*x["data_offsets"])], DTYPES[x["dtype"]]).reshape(x["shape"])
            for name, x in json.loads(whole[8:start]).items()}


def npz(arrays, save=np.savez):
    stream = io.BytesIO()
    save(stream, **arrays)
    return stream.getvalue()


WRITERS = [safetensors, npz, lambda arrays: npz(arrays, np.savez_compressed)]


class Reading(ProgramTest):
    def gives(self, expected, *words):
        self.assertEqual(self.start("eval", *words, "--out", "r.npy").stderr, "")
        self.holds("r.npy", expected)

    def test_load_binds_the_arrays_that_the_script_names(self):
        self.save("x.npy", X)
        for writer in WRITERS:
            self.write("model", writer({"fc1.weight": W, "b": B, "unused": np.ones(1, np.complex64), "wide": np.ones(1)}))
            self.gives(X @ W + B, "_1 @ `fc1.weight` + b", "x.npy", "--load", "model")
            self.gives(X @ W + 1, "_1 @ `fc1.weight` + b", "x.npy", "--load", "model", "--let", "b=1", "--host")
            self.refuses(1, ["eval", "_1 @ fc1.weight", "x.npy", "--load", "model"], "`fc1.weight`")
        self.write("other", npz({"b": B}))
        self.refuses(1, ["eval", "b", "--load", "model", "--load", "other"], "both model and other have 'b'")
        self.assertIn("names no array of other", self.start("eval", "1", "--load", "other", "--host").stderr)
        self.refuses(1, ["eval", "b", "--load", "x.npy"], "x.npy: is a .npy array, not a .npz or safetensors")

    def test_each_dtype_of_safetensors(self):
        arrays = {name: np.array([0, 1, 100]).astype(dtype) for name, dtype in DTYPES.items() if name != "C64"}
        halves = (np.array([0, 1, 100], np.float32).view(np.uint32) >> 16).astype(np.uint16)
        self.write("all", safetensors({**arrays, "BF16": ("BF16", halves), "small": ("F8_E4M3", np.ones(1, np.uint8))}))
        self.gives(np.array([0, 13, 1201.0]), "+".join(f"double({x})" for x in [*arrays, "BF16"]), "--load", "all", "--host")
        self.gives(np.array([0, 2, 200], np.float32), "2 * _1", "all:BF16")
        self.gives(np.array(10_001, np.float32), "_1 @ _1", "all:BF16", "--precision", "bf16")
        self.assertEqual(self.start("matmul", "all:BF16", "all:BF16").stdout, "10001\n")
        self.refuses(1, ["eval", "_1", "all:small"], "'F8_E4M3' is not supported")

    def test_one_array_wherever_a_npy_is_taken(self):
        self.write("k.cl", """kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }
            kernel void first(read_only image2d_t x, global float* y) { *y = read_imagef(x, (int2)(1, 2)).x; }""")
        for writer in WRITERS:
            self.write("a:b", writer({"w": W, "x": X, "dense/kernel:0": B}))
            self.gives(X @ W + B, "_1 @ w + b", "a:b:x", "--let", "w=a:b:w", "--let", "b=a:b:dense/kernel:0", "--host")
            self.start("matmul", "a:b:x", "a:b:w", "--out", "r.npy")
            self.holds("r.npy", X @ W)
            self.start("run", "k.cl", "twice", "inout:a:b:dense/kernel:0:r.npy")
            self.holds("r.npy", 2 * B)
            self.assertEqual(self.start("run", "k.cl", "first", "in:a:b:w", "out:-:1").stdout, "5\n")
            self.refuses(1, ["eval", "_1", "a:b:v"], "has no array 'v'", "'w'")
            self.refuses(1, ["eval", "_1", "a:b"], "FILE:NAME", "'w'")

    def test_an_existing_file_is_never_split_and_a_formula_stays_one(self):
        self.write("a.npz", npz({"w.npy": W}))
        self.save("a.npz:w.npy", B)
        self.gives(B, "_1", "a.npz:w.npy", "--host")
        for name in ("2", "pi", "1,2", "weights", "named.npz"):
            self.write(name, (self.folder / "a.npz:w.npy").read_bytes())
        self.gives(B + B + 2, "v + w + k", "--let", "v=weights", "--let", "w=named.npz", "--let", "k=2", "--host")
        self.gives(np.array(np.pi + 2), "k + t[1]", "--let", "k=pi", "--let", "t=1,2", "--host")
        self.refuses(1, ["eval", "w", "--let", "w=absent.npz:w"], "No such file")

    def test_damaged_safetensors(self):
        def entry(**changes):
            return {"w": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8], **changes}}

        for contents, cause in [
                (framed(entry(), bytes(7)), "is truncated"),
                (framed(entry(), bytes(9)), "9 follow the header"),
                (framed(entry(data_offsets=[0, 1 << 60], shape=[1 << 58])), "is truncated"),
                (framed(entry(shape=[1 << 40]), bytes(8)), "8 bytes do not make"),
                (framed(entry(shape=[1 << 40, 1 << 40]), bytes(8)), "too large"),
                (framed(entry(shape=[-2]), bytes(8)), "its shape"),
                (framed(entry(data_offsets=[8, 0]), bytes(8)), "a start and an end"),
                (framed({**entry(), "v": entry()["w"]}, bytes(8)), "does not start where"),
                (framed({"w": 1}), "no dtype"),
                (framed(b'{"w": ' + b"[" * 100_000), "no JSON"),
                (framed(b'{"w": 1e999}'), "out of range"),
                (struct.pack("<Q", 99_999_999) + b"{}", "is truncated"),
                (struct.pack("<Q", 1 << 31) + b"{}", "the limit is")]:
            self.write("bad", contents)
            self.refuses(1, ["eval", "_1", "bad:w", "--host"], "bad: ", cause)

    def test_damaged_and_swollen_npz(self):
        def with_sizes(whole, size):
            parts = whole.split(b"PK\1\2")
            return b"PK\1\2".join([parts[0], *(x[:20] + struct.pack("<I", size) + x[24:] for x in parts[1:])])

        noise = np.random.default_rng(1).integers(0, 256, 4_000_000, np.uint8)
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            archive.writestr("w.npy", npz({"w": W})[55:183].replace(b"(3, 2), }     ", b"(3, 99999999)}"))
        stored = npz({"w": W})
        for contents, cause in [
                (stored[:-30], "its end is missing"),
                (stored.replace(W.tobytes(), (W + 1).tobytes()), "CRC"),
                (with_sizes(stored, 1 << 31), "cannot hold"),
                (with_sizes(npz({"w": W}, np.savez_compressed), 1 << 31), "cannot hold"),
                (with_sizes(npz(dict.fromkeys("uvw", noise), np.savez_compressed), 4_000_000_000), "8 GiB"),
                (stream.getvalue(), "is truncated")]:
            self.write("bad", contents)
            self.refuses(1, ["eval", "_1", "bad:w", "--host"], "bad: ", cause)


class Writing(ProgramTest):
    def test_archive(self):
        self.save("w.npy", W)
        script = "`the sum` = sum(_1); n = size(_1); y = 2 * _1; _1 + 1"
        for name, read in (("r.npz", np.load), ("r.safetensors", read_safetensors)):
            done = self.start("eval", script, "w.npy", "--archive", name, "--save", "the sum", "--save", "n", "--save", "y=y.npy")
            self.assertEqual(done.stdout + done.stderr, "")
            self.holds("y.npy", 2 * W)
            self.assertEqual({key: (x.dtype, x.tolist()) for key, x in read(self.folder / name).items()},
                             {"result": (np.float32, (W + 1).tolist()), "the sum": (np.float32, 15), "n": (np.int64, 6)})
        self.start("eval", "_1 + 1", "w.npy", "--archive", "r.npz", "--out", "r.npy", "--host")
        self.holds("r.npy", np.load(self.folder / "r.npz")["result"])
        self.start("eval", "y = _1 * 2;", "w.npy", "--archive", "r.npz", "--save", "y", "--host")
        self.assertEqual(list(np.load(self.folder / "r.npz")), ["y"])
        self.refuses(2, ["eval", "y = 1; y", "--save", "y"], "--archive")
        self.refuses(2, ["eval", "result = 1; 2", "--save", "result", "--archive", "r.npz"], "result")
        self.refuses(1, ["eval", "1", "--archive", "r.zip"], ".npz or .safetensors")

    def test_a_misleading_extension_gets_a_notice(self):
        self.save("b.npy", B)
        self.write("k.cl", "kernel void keep(global float* x) {}")
        for name in ("r.csv", "r.NPZ", "r.bin", "r"):
            for words in (["eval", "_1", "b.npy", "--host", "--out", name], ["run", "k.cl", "keep", "inout:b.npy:" + name],
                          ["eval", "y = _1;", "b.npy", "--host", "--save", "y=" + name]):
                self.assertEqual(f"{name} is written as .npy" in self.start(*words).stderr, name in ("r.csv", "r.NPZ"))
                self.holds(name, B)
        self.assertIn("--archive", self.start("eval", "_1", "b.npy", "--host", "--out", "r.npz:y").stderr)

    def test_an_output_is_checked_before_the_inputs_are_read(self):
        self.write("k.cl", "kernel void copy(global float* y, global const float* x) {}")
        (self.folder / "folder.npz").mkdir()
        for path, cause in (("absent/r.npz", "the folder does not exist"), ("folder.npz", "Is a directory"),
                            ("/proc/r.npz", "cannot write")):
            for words in (["eval", "_1", "none.npy", "--out", path], ["eval", "y = _1;", "none.npy", "--save", "y=" + path],
                          ["eval", "_1", "none.npy", "--archive", path], ["matmul", "none.npy", "none.npy", "--out", path],
                          ["run", "k.cl", "copy", "out:" + path, "in:none.npy"]):
                self.refuses(1, words, path, cause)
        self.assertEqual(sorted(os.listdir(self.folder)), ["folder.npz", "k.cl"])


class Signals(ProgramTest):
    def interrupt(self, number, words, pattern, **options):
        """Sends the signal while a file exists whose name matches. Returns the exit status."""
        (self.folder / "tmp").mkdir(exist_ok=True)
        env = {**os.environ, "TMPDIR": str(self.folder / "tmp"), "POCL_KERNEL_CACHE": "0"}
        with subprocess.Popen([BIN / "compute", *words], cwd=self.folder, env=env, **options) as process:
            while not list(self.folder.glob(pattern)):
                self.assertIsNone(process.poll())
                time.sleep(0.001)
            process.send_signal(number)
        self.assertEqual(list(self.folder.glob(pattern)), [])
        return process.returncode

    def test_no_temporary_file_is_left(self):
        self.write("k.h", "kernel void spin(global volatile int* x) { while (*x == 0) {} }")
        self.write("k.cl", '#include "k.h"')
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            words = ["run", "k.cl", "spin", "--global", "1", "out:r.npy", "--compute.cache-size=0"]
            self.assertEqual(self.interrupt(number, words, "tmp/libcompute-*",
                                            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)), -number)
        self.assertEqual(sorted(os.listdir(self.folder)), ["k.cl", "k.h", "tmp"])

    def test_an_output_is_whole_or_absent(self):
        self.save("a.npy", np.zeros(20_000_000, np.float32))
        words = ["eval", "_1", "a.npy", "--out", "r.npy"]
        self.assertIn(self.interrupt(signal.SIGTERM, words, "r.npy.tmp-*"), (-signal.SIGTERM, 0))
        if (self.folder / "r.npy").exists():
            self.holds("r.npy", np.load(self.folder / "a.npy"))

    def test_an_ignored_signal_stays_ignored(self):
        os.mkfifo(self.folder / "pipe")
        with subprocess.Popen(["nohup", BIN / "compute", "eval", "--file", "pipe", "--host"], cwd=self.folder,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
            with open(self.folder / "pipe", "w") as script:
                process.send_signal(signal.SIGHUP)
                script.write("6 * 7")
            self.assertEqual(process.communicate()[0], "42\n")


if __name__ == "__main__":
    unittest.main()
