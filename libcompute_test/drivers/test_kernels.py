"""compute run on kernels and files as other projects have them."""

import json
import pathlib
import struct
import unittest
import zlib

import numpy as np
from PIL import Image

from program import ProgramTest

INPUTS = pathlib.Path(__file__).resolve().parent / "inputs"
GRAY = f"in:{INPUTS / 'gray_10_20_200.png'}"
COPY = """
kernel void copy(read_only image2d_t in, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageT(out, at, read_imageT(in, at));
}"""


class KernelTest(ProgramTest):
    def device(self):
        return next(x for x in json.loads(self.start("devices", "--json").stdout) if x["default"])

    def need(self, feature):
        if not self.device()[feature]:
            print(f"SKIPPED: {self.id()}, because the device has no {feature}", flush=True)
            self.skipTest(feature)

    def printed(self, source, *words):
        """Runs a file's kernel, or `k` of a text, and returns the numbers that it prints."""
        if isinstance(source, str):
            self.write("k.cl", source)
            source, words = "k.cl", ("k", *words)
        return [float(word) for word in self.start("run", source, *words).stdout.split()]


class Sources(KernelTest):
    def test_a_typedef_beside_a_pointer_to_an_array(self):
        source = INPUTS / "typedef_beside_array_pointer.cl"
        done = self.start("run", source, "good", "--global", 1, "out:-", 2.5)
        self.assertEqual(done.stdout, "2.5\n")
        self.assertNotIn("error", done.stderr)
        self.start("run", source, "other", "--global", 2, "out:o.npy")
        self.holds("o.npy", np.float32([[0, 0, 0, 5], [0, 0, 0, 0]]))

    def test_only_the_kernel_that_runs_is_compiled(self):
        self.need("images")
        for _ in range(2):
            done = self.start("run", INPUTS / "aborts_when_cached.cl", "good", "--global", 1, "out:-",
                              env={"COMPUTE_CACHE_DIR": str(self.folder / "cache")})
            self.assertEqual(done.stdout, "7\n")

    def test_the_version_and_other_options(self):
        source = "kernel void k(global int* o) { o[0] = __OPENCL_C_VERSION__; o[1] = N; }"
        for version in ("1.1", "3.0"):
            found = self.printed(source, "--global", 1, "out:-:2", "--cl-std", version, "--option=-DN=4")
            self.assertEqual(found, [100 * float(version) // 1, 4])
        self.refuses(1, ["run", "k.cl", "k", "--cl-std", "new"], "language version", "new")


class Parameters(KernelTest):
    def test_enums_bools_and_null(self):
        source = """typedef enum { A, B } kind;
            kernel void k(global const float* p, kind e, global bool* b, global int* o) {
              o[0] = p == 0; o[1] = e; o[2] = b[0]; o[3] = b[1];
            }"""
        self.save("b.npy", np.array([True, False]))
        self.assertEqual(self.printed(source, "null", 1, "in:b.npy", "out:-:4"), [1, 1, 1, 0])

    def test_atomics(self):
        for name in ("atomic_int", "counter"):
            source = """typedef atomic_uint counter;
                kernel void k(global TYPE* c) {
                  atomic_fetch_add_explicit(c, 1, memory_order_relaxed, memory_scope_work_group);
                }""".replace("TYPE", name)
            self.assertEqual(self.printed(source, "--cl-std", "3.0", "--global", 7, "--local", 7, "out:-:1"), [7])
            self.printed(source, "--cl-std", "3.0", "--global", 7, "--local", 7, "out:o.npy:1")
            self.holds("o.npy", np.array([7], "i4" if name == "atomic_int" else "u4"))

    def test_complex_numbers(self):
        values = np.complex64([[1 + 2j, 3 - 4j, 5j]])
        self.save("z.npy", values)
        self.printed("kernel void k(global float2* z) { z[get_global_id(0)].y *= -1; }", "inout:z.npy:w.npy")
        self.holds("w.npy", values.conj())
        self.write("k.cl", "kernel void k(global int* z) {}")
        self.refuses(1, ["run", "k.cl", "k", "in:z.npy"], "float2")

    def test_records(self):
        source = """typedef struct { char tag; float weight[2]; } item;
            kernel void k(item by, global item* all) { all[get_global_id(0)].weight[1] += by.weight[0]; }"""
        kind = np.dtype([("tag", "i1"), ("größe", "f4", 2)], align=True)
        items = np.array([(1, (2, 3)), (4, (5, 6))], kind)
        self.save("one.npy", items[:1])
        self.save("all.npy", items)
        self.printed(source, "in:one.npy", "inout:all.npy:o.npy")
        self.assertEqual(np.load(self.folder / "o.npy")["größe"].tolist(), [[2, 5], [5, 8]])
        self.save("all.npy", items.astype([("tag", "i1"), ("weight", "f4", 2)]))
        self.refuses(1, ["run", "k.cl", "k", "in:one.npy", "in:all.npy"], "12 bytes", "a record has 9")

    def test_the_bytes_of_any_file(self):
        source = "kernel void k(global const ushort* a, global int* o) { o[get_global_id(0)] = a[get_global_id(0)]; }"
        self.write("some.bin", b"\1\0\2\1")
        self.assertEqual(self.printed(source, "raw:some.bin", "out:-"), [1, 258])
        self.write("some.bin", b"odd")
        self.refuses(1, ["run", "k.cl", "k", "raw:some.bin", "out:-"], "3 bytes")


class Images(KernelTest):
    def setUp(self):
        super().setUp()
        self.need("images")

    def test_each_parameter_has_its_own_channel_type(self):
        for name in ("mixed_image_calls.cl", "image_call_in_header.cl"):
            self.assertEqual(self.printed(INPUTS / name, "raw", GRAY, "out:-"), [10, 20, 200])
        source = """#define READ(kind, from) read_image##kind(from, (int2)(2, 0)).x
            #if 0
            float first(read_only image2d_t x) { return READ(f, x); }
            #else
            float first(read_only image2d_t x) { return READ(i, x); }
            #endif
            kernel void k(read_only image2d_t a, read_only image2d_t b, global float* o) {
              o[0] = first(a); // read_imagef(a
              o[1] = round(READ(f, b) * 510);
            }"""
        self.assertEqual(self.printed(source, "--global", 1, GRAY, GRAY, "out:-:2"), [200, 400])

    def test_the_locale_does_not_change_how_calls_are_read(self):
        # In Shift JIS the last byte of this letter would take the backslash with it.
        source = r"""#define ONE(text) 1
            kernel void k(read_only image2d_t a, global uint* o) {
              o[0] = ONE("あ\"") * read_imageui(a, (int2)(2, 0)).x;
            }"""
        (self.folder / "k.cl").write_text(source, encoding="utf-8")
        for name in ("C", "C.UTF-8", "ja_JP.SJIS"):
            done = self.start("run", "k.cl", "k", "--global", 1, GRAY, "out:-:1", env={"LC_ALL": name})
            self.assertEqual(done.stdout.split(), ["200"], name)

    def test_an_image_that_is_read_in_two_ways(self):
        self.write("k.cl", """kernel void k(read_only image2d_t a, int whole, global float* o) {
            if (whole) o[0] = read_imageui(a, (int2)(0)).x; else o[0] = read_imagef(a, (int2)(0)).x; }""")
        words = ["k", "--global", 1, GRAY, 1, "out:-"]
        self.refuses(2, ["run", "k.cl", *words], "--image a=")
        self.refuses(2, ["run", "k.cl", *words, "--image", "b=uint"], "no image 'b'")
        self.assertEqual(self.printed(self.folder / "k.cl", *words, "--image", "a=uint"), [10])

    def test_arrays_keep_their_type(self):
        random = np.random.default_rng(2)
        for call, kind in [("f", "f4"), ("f", "u1"), ("ui", "u2"), ("ui", "u4"), ("i", "i1"), ("i", "i4")]:
            self.write("k.cl", COPY.replace("T(", call + "("))
            for shape in [(3, 5), (3, 5, 3), (3, 5, 4)]:
                with self.subTest(kind=kind, shape=shape):
                    values = random.integers(-100, 100, shape).astype(kind)
                    self.save("a.npy", values)
                    self.start("run", "k.cl", "copy", "in:a.npy", "out:b.npy")
                    self.holds("b.npy", values)

    def test_other_forms(self):
        forms = {"image1d_t": (7,), "image1d_buffer_t": (7,), "image1d_array_t": (3, 7),
                 "image2d_array_t": (2, 3, 7), "image3d_t": (2, 3, 7)}
        places = {1: "x", 2: "(int2)(x, y)", 3: "(int4)(x, y, z, 0)"}
        for form, shape in forms.items():
            with self.subTest(form):
                values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
                self.save("a.npy", values)
                self.printed(f"""kernel void k(read_only {form} a, global float* o) {{
                    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                    o[(z * 3 + y) * 7 + x] = read_imagef(a, {places[len(shape)]}).x; }}""",
                             "in:a.npy", "out:o.npy")
                self.holds("o.npy", values)

    def copied(self, picture):
        self.write("k.cl", COPY.replace("T(", "ui("))
        self.start("run", "k.cl", "copy", f"in:{picture}", "out:o.npy")
        return np.load(self.folder / "o.npy")

    def test_a_jpeg_with_padding(self):
        np.testing.assert_array_equal(self.copied(INPUTS / "padded_header.jpg"), self.copied(INPUTS / "plain.jpg"))
        self.write("cut.jpg", (INPUTS / "padded_header.jpg").read_bytes()[:-12])
        self.refuses(1, ["run", "k.cl", "copy", "in:cut.jpg", "out:o.npy"], "cut.jpg")

    def test_a_png_with_surplus_data(self):
        def png(*streams):
            chunks = [(b"IHDR", struct.pack(">IIBBBBB", 2, 2, 8, 0, 0, 0, 0)),
                      *((b"IDAT", stream) for stream in streams), (b"IEND", b"")]
            self.write("a.png", b"\x89PNG\r\n\x1a\n" + b"".join(
                struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
                for name, data in chunks))

        rows = b"\0\1\2\0\3\4"
        for streams in [[zlib.compress(rows + bytes(50))], [zlib.compress(rows) + b"more"],
                        [zlib.compress(rows), b"more"]]:
            png(*streams)
            with Image.open(self.folder / "a.png") as reference:
                np.testing.assert_array_equal(self.copied("a.png"), reference)
        png(zlib.compress(rows[:3]))
        self.refuses(1, ["run", "k.cl", "copy", "in:a.png", "out:o.npy"], "a.png")


class Spellings(ProgramTest):
    def test_each_type_as_numpy_reads_it(self):
        for spelling in ["<f", "<d", "<l", ">h", "B", "float32", "int64", "double", "=i4", "uint8"]:
            with self.subTest(spelling):
                header = f"{{'descr': '{spelling}', 'fortran_order': False, 'shape': (3,)}}\n".encode()
                values = np.array([1, 2, 100], spelling)
                self.write("a.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + values.tobytes())
                self.start("eval", "--host", "_1", "a.npy", "--out", "o.npy")
                np.testing.assert_array_equal(np.load(self.folder / "o.npy"), np.load(self.folder / "a.npy"))


if __name__ == "__main__":
    unittest.main()
