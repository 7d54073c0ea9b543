"""`compute eval` on whole arrays: the rules of the language, its accuracy, and its errors."""

import json
import re
import unittest

import numpy as np

from array_test import ArrayTest
from random_arrays import logsumexp, softmax

NUMBERS = np.random.default_rng(14)


def floats(*shape):
    return NUMBERS.standard_normal(shape).astype(np.float32)


class Rules(ArrayTest):
    def test_classifier(self):
        x = floats(5, 784)
        w = {f"{kind}{i}": floats(*shape) / 8 for i, (n, m) in enumerate([(784, 256), (256, 64), (64, 10)], 1)
             for kind, shape in [("w", (n, m)), ("b", (m,))]}
        text = "h = max(_1 @ w1 + b1, 0);\ng = max(h @ w2 + b2, 0);\np = softmax(g @ w3 + b3, axis=1); p"
        g = np.maximum(np.maximum(x.astype(float) @ w["w1"] + w["b1"], 0) @ w["w2"] + w["b2"], 0)
        self.gives(text, {"p": softmax(g @ w["w3"] + w["b3"]).astype(np.float32)}, "--out", "p.npy", rtol=1e-4, _1=x, **w)
        plan = self.start("eval", text, *self.bind(_1=x[:1], **w), "--explain").stdout
        self.assertIn("launch 1: h = max(_1 @ w1 + b1, 0)\n  reads 806976 bytes, writes 1024 bytes\n", plan)
        self.assertIn("in all: 4 launches", plan)
        report = self.start("eval", text, *self.bind(_1=x[:1], **w), "--clients", 32, "--batching", "--json")
        self.assertGreater(json.loads(report.stdout)["requests"], 32)

    def test_fusion(self):
        def totals(text, **values):
            plan = self.start("eval", text, *self.bind(**values), "--explain").stdout
            return [int(number) for number in re.findall(r"\d+", plan[plan.index("in all"):])]

        x = floats(20_000, 64)
        launches, read, written, temporary = totals("softmax(2 * x[::2, :].T.T, axis=1)", x=x)
        self.assertEqual((launches, written, temporary), (1, x.nbytes // 2, 0))
        self.assertIn(read, [x.nbytes // 2, x.nbytes])  # A GPU keeps each row in its registers.
        _, read, written, temporary = totals("(x - mean(x, axis=0)) / std(x, axis=0)", x=x)
        self.assertLess(read + written + temporary, 3.3 * x.nbytes)

    def test_types(self):
        k, x = np.array([[7, -2], [2**31 - 1, 2**31 - 1]], np.int32), np.float32([1.5, 2])
        notices = self.gives(
            "a = k; s = sum(k); m = mean(k, axis=1); n = size(k); c = sum(x > 1.7) / n; f = real(sum(x > 1.7)) / n;"
            "b = any(k < 0, axis=1); i = argmin(k); half = 1; half /= 2; real r = argmax(x); mean = mean(x);"
            "p = k @ x; run = cumsum(k, axis=0); big = size(zeros((length, 0)), 0);",
            {"a": k, "s": np.int64(2**32 + 3), "m": np.float32([2.5, 2**31]), "n": np.int64(4), "c": np.int64(0),
             "f": np.float32(0.25), "b": np.uint8([1, 0]), "i": np.int64(1), "half": np.float32(0.5),
             "r": np.float32(1), "mean": np.float32(1.75), "p": k.astype(np.float32) @ x,
             "run": np.cumsum(k, axis=0, dtype=np.int64), "big": np.int64(16777217)}, rtol=1e-6, k=k, x=x, length=16777217)
        self.assertEqual(notices.count("real(a) / b"), 1)

    def test_indices(self):
        x, i = floats(3, 4, 5), np.int64([[2], [-1]])
        texts = ["x[1:, ::2]", "x[..., -1]", "x[:, None, 9:-9:-2]", "x[-100:100, 5:, 0]", "x[i, :, i.T]", "x[:, i, i.T]",
                 "x[0, :, i]", "x[1, 2, :][i]", "np.take(x, i)", "np.reshape(x[1:], (-1, 4)) @ x[0, :, 1:]", "x[:, None] @ x[:2, ...].transpose(0, 2, 1)",
                 "np.sort(x, axis=None)", "x.cumsum()", "np.arange(7, -4, -3)", "(x > 0).argmax(axis=0)"]
        self.gives("".join(f"r{n} = {text};" for n, text in enumerate(texts)),
                   {f"r{n}": eval(text, {"np": np, "x": x, "i": i}) for n, text in enumerate(texts)}, atol=1e-5, x=x, i=i)
        self.assertEqual(self.printed("t[4] + t[99] + sum(_1)", _1=np.zeros(1), t=np.eye(3)).stdout, "1\n")
        self.assertIn("t[..., -1]", self.printed("t[-1] + sum(_1)", _1=np.zeros(1), t=np.ones(3)).stderr)

    def test_conditions_on_elements(self):
        x, table = np.float32([[1, 6, 27], [7, 2, 9]]), np.float32([10, 20, 30])

        def steps(n):
            return 0 if n == 1 else 1 + steps(n / 2 if n % 2 == 0 else 3 * n + 1)

        self.gives("n = x; count = 0; while (n != 1) { n = n % 2 == 0 ? n / 2 : 3 * n + 1; ++count; }"
                   "top = max(count); low = 0; row = 0; if (t > mean(t)) { low = x; row = 1; }"
                   "i = 0; while (i < 5) { if (x < i) break; ++i; } picked = -1; if (x < size(t)) picked = t[x];",
                   {"count": np.vectorize(steps)(x).astype(np.float32), "top": np.float32(111), "low": x * np.float32([0, 0, 1]),
                    "row": np.float32([0, 0, 1]), "i": np.minimum(x + 1, 5), "picked": np.float32([[20, -1, -1], [-1, 30, -1]])}, x=x, t=table)

    def test_conditions_on_whole_arrays(self):
        x = np.float32([1, 2, 3])
        text = """old = -1; s = 0; a = x; b = -x; i = 0;
                  while (true) {
                    ++i; j = 0; t = a; a = b; b = t;
                    if (i == 2) continue;
                    if (sum(s) > 100) break; else if (i % 2 == 1) s += x[j] + sum(s); else old = argsort(b);
                    while (j < i) { s += 1 + 0 * x; ++j; }
                  }"""
        old, s, a, b, i = -1, np.zeros(3, np.float32), x, -x, 0
        while True:
            i, a, b = i + 1, b, a
            if i == 2:
                continue
            if s.sum() > 100:
                break
            s, old = (s + x[0] + s.sum(), old) if i % 2 == 1 else (s, np.argsort(b))
            s = s + i
        self.gives(text, {"old": old, "s": s, "a": a, "i": np.float32(i)}, x=x)
        a = floats(9, 9) + 20 * np.eye(9, dtype=np.float32)
        self.gives("d = A[arange(9), arange(9)]; x = 0; while (max(abs(A @ x - b)) > 1e-5) x += (b - A @ x) / d;",
                   {"x": np.linalg.solve(a, x.repeat(3))}, atol=1e-5, A=a, b=x.repeat(3))

    def test_a_condition_guards_an_index(self):
        text = """i = 0; while (i < size(v) && v[i] > 0) ++i;
                  far = argmax(v) + 5; a = far < size(v) ? v[far] : -1; b = far > 2 || v[far] > 0;
                  c = k >= size(v) ? -2 : v[k]; d = far > 9 ? 0 : far > 4 ? v[far - 4] : v[far];
                  j = 0 * v; while (j < size(v) && v[j] != v - 1) ++j;"""
        self.gives(text, {"i": np.float32(3), "a": np.float32(-1), "b": np.uint8(1), "c": np.float32(-2), "d": np.float32(1),
                          "j": np.float32([2, 3, 1])}, v=np.float32([3, 1, 2]), k=7)
        self.refuses(1, ["eval", "far = argmax(_1) + 5; far > 0 ? _1[far] : 0", "v.npy"], "index 5 is out of range")

    def test_taking_from_an_axis_of_length_one(self):
        v, y = floats(3), floats(4, 3)
        self.gives("a = -sum(v); b = take(y[None, :, :] + 1, arange(1) - 1, axis=0);",
                   {"a": -v.sum(), "b": y[None] + 1}, rtol=1e-5, v=v, y=y)

    def test_many_conditions(self):
        x = np.float32([1, 2, 3])
        for each, total in [("if (sum(x) < 100) x += 1;", "102"), ("if (x < 100) x += 1;", "300"),
                            ("while (sum(x) < 100) x += 1;", "102")]:
            self.assertEqual(self.printed(f"x = _1; {each * 500} long(sum(x))", _1=x).stdout, total + "\n")

    def test_doubtful_meanings_get_a_notice(self):
        given = {"x": np.int32([[1, 2], [3, 4]]), "n": 2}
        for text in ["x / sum(x)", "1 / size(x)", "arange(n) / n", "sum(where(x > 2, 1, 0)) / 4"]:
            self.assertIn("real(a) / b", self.printed(text, **given).stderr, text)
        for text in ["x[:size(x, 0) / 2, :]", "long(x) / 2", "real(x) / 2"]:
            self.assertEqual(self.printed(text, x=given["x"]).stderr, "", text)
        self.assertIn("is broadcast to 2 axes",
                      self.printed("s = 0; while (s < 1) { t = x; t = sum(t, axis=0); s = sum(t); } s", **given).stderr)

    def test_element_wise_scripts_keep_their_meaning(self):
        a, b = np.int32([[1], [2]]), np.int32([3, 4, 5])
        for way in ["--host"], []:
            self.start("eval", "x = _1; i = 0; while (i < 2) { x /= 2; ++i; } x", *self.bind(_1=a, _2=b),
                       "--out", "r.npy", "--save", "i=i.npy", *way)
            self.holds("r.npy", (a / 4).repeat(3, axis=1))
            self.holds("i.npy", np.array(2.0))
        self.assertEqual(self.printed("sum(a) = a + 1; True = 5; sum(True) + False").stdout, "6\n")
        self.assertEqual(self.printed("_1 * _2", "--reduce", "sum", _1=a, _2=b).stdout, "36\n")
        self.refuses(1, ["eval", "sum(_1)", "_1.npy", "--emit"], "--explain")

    def test_conversions_of_bound_arrays_are_exact(self):
        given = {"_1": np.float32([0]), "t": np.int64([16777217, 2**40 + 1])}
        for text, wanted in [("long(t[0])", "16777217"), ("long k = t[1]; k", str(2**40 + 1)), ("int(t[1])", str(2**31 - 1))]:
            for way in ["--host"], []:
                done = self.start("eval", text, *self.bind(**given), *way)
                self.assertEqual((done.stdout, done.stderr), (wanted + "\n", ""))
        self.assertEqual(self.printed("long(t[0])", _1=given["_1"], t="16777217,1").stdout, "16777217\n")
        self.assertIn("changes 16777217 at index 0", self.printed("t[0] + _1", **given).stderr)
        self.assertIn("changes 0.1 at index 1", self.printed("t[0] + _1", _1=given["_1"], t=np.array([1, 0.1])).stderr)


class Accuracy(ArrayTest):
    def test_large_offsets_and_long_sums(self):
        x = floats(3_000_000, 2) + np.float32(1e6)
        wide = x.astype(float)
        wanted = {"v": wide.var(axis=0), "s": wide.std(), "r": wide.reshape(-1, 1000).var(axis=1, ddof=1),
                  "m": wide.mean(axis=0), "t": 0.1 * wide.size}
        self.gives("v = var(x, axis=0); s = std(x); r = var(reshape(x, (-1, 1000)), axis=1, ddof=1); m = mean(x, axis=0);"
                   "t = sum(0 * x + 0.1);", {name: np.float32(value) for name, value in wanted.items()}, rtol=2e-6, x=x)

    def test_extreme_inputs(self):
        x = np.float32([[1e4, -1e4, 1e4], [-1e4, -np.inf, -1e4 - 1], [-np.inf] * 3, [0, np.inf, 1]])
        with np.errstate(all="ignore"):
            wanted = {"p": softmax(x), "l": logsumexp(x, axis=1).astype(np.float32), "s": x.sum(axis=1)}
        self.gives("p = softmax(x); l = logsumexp(x, axis=1); s = sum(x, axis=1);", wanted, rtol=1e-6, x=x)

    def test_nan_ties_and_empty_axes(self):
        x = np.zeros((3, 70_001), np.float32)
        x[1, [50_000, 69_000]], x[2, [40_000, 60_000]] = np.nan, 5
        functions = ["np.argmax(x, axis=1)", "np.argmin(x, axis=1)", "np.max(x, axis=1)", "np.argmax(x[::2])", "np.min(x, axis=0)",
                     "np.argmax(x.T, axis=0)", "np.sum(e, axis=0)", "np.prod(e)", "np.mean(e, axis=0)", "np.var(e)", "np.max(e, axis=1)", "e.T @ e"]
        given = {"x": x, "e": np.zeros((0, 2), np.float32)}
        with np.errstate(all="ignore"), self.assertWarns(RuntimeWarning):
            wanted = {f"r{n}": eval(text, {"np": np, **given}) for n, text in enumerate(functions)}
        wanted.update(order=np.argsort(x, kind="stable"), down=np.argsort(-x, kind="stable"), none=np.uint8(0), every=np.uint8(1),
                      l=np.float32(-np.inf))
        self.gives("".join(f"r{n} = {text};" for n, text in enumerate(functions)) + "order = argsort(x); none = any(e);"
                   "down = argsort(x, descending=True); every = all(e); l = logsumexp(e);", wanted, **given)

    def test_files_larger_than_the_device(self):
        x, w, y = floats(150_001, 16) + np.float32(1000), floats(16, 3), floats(150_001)
        wide = x.astype(float)
        small = ["--compute.memory-limit=4194304"]
        wanted = {"z": (wide - wide.mean(axis=0)) / wide.std(axis=0), "p": wide @ w * y[:, None], "g": y @ wide}
        self.gives("z = (x - mean(x, axis=0)) / std(x, axis=0); p = reshape(x, (size(x, 0), -1)) @ w * y[:, None]; g = y @ x; i = argmax(x);",
                   {**{name: np.float32(value) for name, value in wanted.items()}, "i": np.argmax(x)}, *small,
                   rtol=1e-4, atol=0.02, ways=[[]], x=x, w=w, y=y)
        total = self.start("eval", "_1 - mean(_1, axis=1, keepdims=true)", "x.npy", "--reduce", "max", *small).stdout
        self.assertAlmostEqual(float(total), (wide - wide.mean(axis=1, keepdims=True)).max(), delta=1e-3)
        self.refuses(1, ["eval", "sort(_1, axis=0)", "x.npy", *small], "global memory", "a few at a time")


class Mistakes(ArrayTest):
    def test_errors_show_the_place_and_the_remedy(self):
        words = self.bind(x=floats(3, 4), v=floats(5), m=np.array([True, False]))
        for text, *expected in [
                ("y = 2 * x;\ny + v", "line 2, column 3: the shapes (3, 4) and (5,) do not broadcast\n  y + v\n    ^"),
                ("unused = x @ v; 1", "(3, 4) and (5,) do not fit '@'"), ("sum(x, 0)", "write sum(x, axis=0)"),
                ("if (sum(v) < 9) x = sum(x, axis=0); sum(x)", "one shape after an 'if'", "(3, 4) and (4,)"),
                ("x.astype(int)", "float(x)"), ("np.float32(x)", "float(x)"), ("np.take(x, 0, -1)", "axis=-1"),
                ("np.max(x, 1)", "write max(x, axis=1)"), ("x.sum(dim=0)", "write axis=1"), ("np.dot(x, v)", "write a @ b"),
                ("x.astype(np.float32)", "float(x)"), ("len(x)", "write size(x, 0)"), ("x > 0 and x < 1", "write a && b"),
                ("x[0] + x", "x[i, ...]", "reshape(x, (-1,))[i]"), ("v[m] + v", "where(mask, x, 0)"),
                ("x[3, 0]", "the index 3 is out of range for axis 0 of the shape (3, 4)"), ("v[::0]", "cannot be zero"),
                ("v[int(x) + 9] + v[0, None]", "out of range for an axis of length 5"), ("sum(x, axis=2)", "axis 2 is out of range"),
                ("v[:argmax(v)]", "literals, bound numbers and size(...)"), ("reshape(x, (5, -1))", "(3, 4) cannot be reshaped to (5, -1)"),
                ("concat((x, x.T))", "(3, 4) and (4, 3) cannot be joined"), ("max(x[:0, :], axis=0)", "is empty"),
                ("while (x > 0) x -= mean(x); x", "any(...) or all(...)"), ("while (sum(v) > 99) v = v[1:]; v", "one shape throughout"),
                ("x[None, None, None, None, None, None, None, ...]", "9 axes, and the limit is 8"),
                ("sum(ones((9999999, 9999999)))", "limit of 1099511627776 elements"), ("(x, v)", "not a tuple"),
                ("if (sum(x) > 0) y = 1; y", "'y' is unbound")]:
            with self.subTest(text):
                self.refuses(1, ["eval", text, *words, "--host"], *expected)
        self.refuses(1, ["eval", "1", "--save", "y=y.npy"], "no variable 'y'")
        self.refuses(2, ["eval", "1", "--save", "y"], "NAME=FILE")

    def test_notices(self):
        self.assertIn("floor(real(a) / b)", self.printed("7 // 2").stderr)
        self.assertIn("its opposite is !x", self.printed("~(_1 > 0)", _1=floats(2)).stderr)
        self.assertIn("its opposite is !x", self.printed("~_1", _1=np.array([True])).stderr)
        self.assertEqual(self.printed("x = 1; // one\nif (x) // then\n x = 2; x").stderr, "")


if __name__ == "__main__":
    unittest.main()
