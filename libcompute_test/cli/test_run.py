"""compute run, against NumPy and Pillow."""

import unittest

import numpy as np
from PIL import Image

from program import ProgramTest

ARRAYS = """
#define ID get_global_id(0)
typedef float real;
typedef struct { int a, b; } pair;
kernel void axpy(real a, global const real* x, global real* y) { y[ID] += a * x[ID]; }
kernel void twice(global const int* in, global int* out) { out[ID] = 2 * in[ID]; }
kernel void shift3(global const float3* in, float3 by, global float3* out) { out[ID] = in[ID] + by; }
kernel void sum4(global const float4* in, global float* out) { out[ID] = dot(in[ID], 1); }
kernel void ids(global int* out) {
  size_t x = get_global_id(0), y = get_global_id(1);
  out[(y - get_global_offset(1)) * get_global_size(0) + x - get_global_offset(0)] = 10 * y + x;
}
kernel void sums(global const int* in, local int* tile, global int* spare, global int* out) {
  tile[get_local_id(0)] = spare[ID] = in[ID];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0)
    out[get_group_id(0)] = tile[0] + tile[1];
}
kernel void first(global pair* pairs) { pairs[0].a = 1; }
"""

PICTURES = """
kernel void invert(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float4 pixel = read_imagef(in, how, at);
  write_imagef(out, at, (float4)(1 - pixel.xyz, pixel.w));
}
"""


class Arrays(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("k.cl", ARRAYS)

    def kernel(self, *words):
        return self.start("run", "k.cl", *words)

    def test_inout_with_a_typedef_and_negative_scalars(self):
        x = np.arange(7, dtype=np.float32)
        self.save("x.npy", x)
        for text in ("-2.5e3", "-.5", "7"):
            done = self.kernel("axpy", text, "in:x.npy", "inout:x.npy:y.npy", "--repeat", 3)
            self.holds("y.npy", x + np.float32(text) * x)
            self.assertRegex(done.stderr, "transfer to device.*\nkernel.*\ntransfer to host")

    def test_types_are_converted_when_every_value_fits(self):
        self.save("a.npy", np.arange(6).reshape(2, 3))
        self.kernel("twice", "in:a.npy", "out:c.npy")
        self.holds("c.npy", 2 * np.arange(6, dtype=np.int32))
        self.save("a.npy", np.array([1, 2**40]))
        self.refuses(1, ["run", "k.cl", "twice", "in:a.npy", "out:c.npy"], str(2**40))
        self.holds("c.npy", 2 * np.arange(6, dtype=np.int32))

    def test_float64_is_rounded_with_a_notice(self):
        self.save("x.npy", np.array([0.1]))
        done = self.kernel("axpy", 1, "in:x.npy", "out:y.npy")
        self.assertIn("float64 to float32", done.stderr)
        self.holds("y.npy", np.array([0.1], np.float32))

    def test_a_last_axis_feeds_vectors(self):
        points = np.arange(15, dtype=np.float32).reshape(5, 3)
        self.save("p.npy", points)
        self.kernel("shift3", "in:p.npy", "1,2,3", "out:q.npy")
        self.holds("q.npy", points + np.float32([1, 2, 3]))
        self.refuses(1, ["run", "k.cl", "sum4", "in:p.npy", "out:-"], "last axis of 4", "(5, 3)")
        self.save("p.npy", np.ones((2, 4), np.float32))
        self.assertEqual(self.kernel("sum4", "in:p.npy", "out:-").stdout.split(), ["4", "4"])

    def test_an_output_is_shaped_like_the_range(self):
        self.kernel("ids", "--global", "4,2", "--local", "2,2", "--offset", "1,3", "out:c.npy")
        self.holds("c.npy", np.int32([[31, 32, 33, 34], [41, 42, 43, 44]]))

    def test_local_scratch_and_count(self):
        self.save("a.npy", np.arange(6))
        self.kernel("sums", "--local", 2, "in:a.npy", "local:2", "scratch:6", "out:c.npy:4")
        self.holds("c.npy", np.int32([1, 5, 9, 0]))

    def test_an_empty_input(self):
        self.save("a.npy", np.zeros(0, np.int32))
        self.kernel("twice", "in:a.npy", "out:c.npy")
        self.holds("c.npy", np.zeros(0, np.int32))

    def test_macros_and_include_folders(self):
        self.write("my headers/n.h", "#define N 5\n")
        self.write("m.cl", '#include "n.h"\nkernel void k(global T* o) { o[0] = N + M + ON; }')
        done = self.start("run", "m.cl", "k", "--global", 1, "-DT=unsigned int", "-D", "M=1 + 1",
                          "-D", "ON", "-I", "my headers", "out:-")
        self.assertEqual(done.stdout, "8\n")

    def test_wrong_args_stand_beside_the_signature(self):
        for words, expected in [
            (["twice", "in:a.npy"], "global int* out         <- missing"),
            (["twice", "in:a.npy", "out:-", "3"], "3  <- one too many"),
            (["twice", "7", "out:-"], "global const int* in  7  <- it needs in:"),
            (["twice", "out:-", "out:-"], "cannot write it"),
            (["twice", "in:a.npy", "out:c.npy:many"], "'many' is not a whole number"),
            (["shift3", "in:a.npy", "1,2", "out:-"], "3 numbers, not 2"),
            (["first", "--global", "1", "out:-"], "structs cannot be printed"),
            (["ids", "out:-"], "--global"),
            (["ids", "--global", "4,x", "out:-"], "--global"),
        ]:
            with self.subTest(words):
                self.refuses(2, ["run", "k.cl", *words], expected)

    def test_failed_jobs(self):
        self.write("bad.cl", "\nkernel void k() { nothing; }")
        self.refuses(1, ["run", "bad.cl", "k"], "bad.cl:2")
        self.refuses(1, ["run", "none.cl", "k"], "none.cl")
        self.refuses(1, ["run", "k.cl", "thrice"], "thrice", "twice")
        self.refuses(1, ["run", "k.cl", "twice", "in:none.npy", "out:-"], "none.npy")
        self.refuses(1, ["run", "k.cl", "ids", "--global", 5, "--local", 2, "out:-"], "divide")
        self.refuses(1, ["run", "k.cl", "ids", "--global", 2**50, "out:-"], "memory")
        self.refuses(1, ["run", "k.cl", "ids", "--global", 1, "out:no/c.npy"], "no/c.npy")


class Pictures(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("k.cl", PICTURES)
        self.pixels = np.random.default_rng(1).integers(0, 256, (5, 7, 4), dtype=np.uint8)

    def inverted(self, name, output="out.png"):
        self.start("run", "k.cl", "invert", "in:" + name, "sampler:nearest", "out:" + output)
        with Image.open(self.folder / output) as picture:
            return np.asarray(picture)

    def test_colour_palette_and_gray(self):
        colour = Image.fromarray(self.pixels)
        for picture in (colour, colour.convert("RGB").quantize(8), colour.convert("L")):
            picture.save(self.folder / "in.png")
            expected = np.array(picture if picture.mode == "L" else picture.convert("RGBA"))
            channels = expected if picture.mode == "L" else expected[..., :3]
            channels ^= 255
            np.testing.assert_array_equal(self.inverted("in.png"), expected)

    def test_sixteen_bits(self):
        deep = self.pixels[..., 0].astype(np.uint16) * 251
        Image.fromarray(deep).save(self.folder / "in.png")
        np.testing.assert_array_equal(self.inverted("in.png"), 65535 - deep)

    def test_a_rotated_jpeg_gives_a_jpeg(self):
        exif = Image.Exif()
        exif[0x0112] = 6
        Image.new("L", (16, 8), 55).save(self.folder / "in.jpg", exif=exif, progressive=True)
        np.testing.assert_allclose(self.inverted("in.jpg", "out.jpeg"), np.full((16, 8), 200), atol=1)

    def test_a_kernel_with_integer_pixels(self):
        self.write("k.cl", PICTURES.replace("imagef", "imageui").replace("float4", "uint4")
                   .replace("1 -", "255 -"))
        Image.fromarray(self.pixels).save(self.folder / "in.png")
        self.pixels[..., :3] ^= 255
        np.testing.assert_array_equal(self.inverted("in.png"), self.pixels)

    def test_refusals(self):
        Image.fromarray(self.pixels).save(self.folder / "in.png")
        self.write("cut.png", (self.folder / "in.png").read_bytes()[:80])
        words = ["run", "k.cl", "invert"]
        self.refuses(1, [*words, "in:cut.png", "sampler:", "out:o.png"], "cut.png")
        self.refuses(2, [*words, "in:in.png", "sampler:", "out:o.gif"], "o.gif")
        self.refuses(2, [*words, "in:in.png", "sampler:cubic", "out:o.png"], "cubic")


if __name__ == "__main__":
    unittest.main()
