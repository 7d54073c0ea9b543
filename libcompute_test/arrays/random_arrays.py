"""Seeded random scripts of whole arrays, whose expressions are also Python on NumPy's arrays.

A script names no length, so it runs on many shapes. Its values are small whole numbers, which every
type holds exactly, until the last function of a statement.
"""

import random

import numpy as np

# The axes of each bound array. Equal letters have equal lengths, and "1" has the length 1.
ARRAYS = {"x": "ab", "y": "bc", "t": "abc", "u": "a", "v": "b", "w": "c", "k": "ab", "col": "a1"}
PRELUDE = "wrap(x) = x % 7;\n"


def softmax(x, axis=-1):
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True, initial=-np.inf))
    return powers / np.sum(powers, axis=axis, keepdims=True)


def logsumexp(x, axis=None, keepdims=False):
    return np.log(np.sum(np.exp(x.astype(np.longdouble)), axis=axis, keepdims=keepdims))


def either(reduction, of_two):
    return lambda x, y=None, **named: reduction(x, **named) if y is None else of_two(x, y)


def arg_top_k(x, k, axis=-1, largest=True):
    return np.take(np.argsort(-x if largest else x, axis=axis, kind="stable"), range(k), axis=axis)


def segment_sum(x, keys, n):
    result = np.zeros((n, *x.shape[1:]), x.dtype)
    np.add.at(result, keys, x)
    return result


IN_NUMPY = {
    "arg_top_k": arg_top_k, "segment_sum": segment_sum, "bincount": lambda keys, n: np.bincount(np.ravel(keys), minlength=n),
    "top_k": lambda x, k, axis=-1, largest=True: np.take_along_axis(x, arg_top_k(x, k, axis, largest), axis),
    "histogram": lambda x, bins, low, high: np.histogram(x, bins, (low, high))[0],
    **{name: getattr(np, name) for name in """abs all any arange argmax argmin mean ones prod reshape
       size sort std sum take tanh transpose var where zeros""".split()},
    "wrap": lambda x: np.fmod(x, 7), "min": either(np.min, np.minimum), "concat": np.concatenate,
    "max": either(np.max, np.maximum), "softmax": softmax, "logsumexp": logsumexp,
    "argsort": lambda x, axis=-1: np.argsort(x, axis=axis, kind="stable"),
    "cumsum": lambda x, axis=-1: np.cumsum(x, axis=axis), "int": lambda x: np.asarray(x, np.int64),
    "real": lambda x: np.asarray(x, np.float64)}


def tuple_of(parts):
    return "(" + "".join(f"{part}, " for part in parts) + ")"


def length(axis):
    return {"a": "size(u)", "b": "size(v)", "c": "size(w, 0)", "1": "1"}[axis]


class Script:
    def __init__(self, seed, statements):
        self.random = random.Random(seed)
        self.types = {name: self.random.choice([np.float32] * 5 + [np.float64]) for name in ARRAYS}
        self.types["k"] = self.random.choice([np.int32, np.int64])
        self.known = dict(ARRAYS)
        self.statements = {}
        for number in range(statements):
            axes = "".join(self.random.sample("abc1", self.random.choice([0, 1, 1, 2, 2, 2, 3])))
            if self.random.random() < 0.3:
                self.statements[f"r{number}"] = self.inexact(axes)
            else:
                self.statements[f"r{number}"] = self.exact(axes, self.random.randint(1, 3))
                self.known[f"r{number}"] = axes
        self.text = PRELUDE + "".join(f"{name} = {text};\n" for name, text in self.statements.items())

    def data(self, lengths, seed):
        numbers = np.random.default_rng(seed)
        sizes = {**dict(zip("abc", lengths)), "1": 1}
        return {name: numbers.integers(-6, 7, [sizes[axis] for axis in axes]).astype(self.types[name])
                for name, axes in ARRAYS.items()}

    def expected(self, data):
        """Returns each statement's value, or None if NumPy refuses the shapes."""
        values = {name: array.astype(np.float64 if name != "k" else np.int64)
                  for name, array in data.items()}
        try:
            for name, text in self.statements.items():
                values[name] = np.asarray(eval(text, IN_NUMPY, values))
        except (ValueError, IndexError):
            return None
        return {name: values[name] for name in self.statements}

    def leaf(self, axes, may_broadcast):
        """Returns a view of a known array, with these axes or with ones that broadcast to them."""
        fitting = [name for name, own in self.known.items() if set(own) - {"1"} == set(axes) - {"1"}]
        name = self.random.choice(fitting if fitting and self.random.random() < 0.75
                                  else list(self.known))
        own = self.known[name]
        kept = [axis for axis in own if axis in axes]
        indices = [self.random.choice([":"] * 6 + ["::-1"]) if axis in axes
                   else self.random.choice(["0", "-1"]) for axis in own]
        text = name if set(indices) <= {":"} else f"{name}[..., {', '.join(indices)}]"
        order = [kept.index(axis) for axis in axes if axis in kept]
        if order != sorted(order):
            text = f"transpose({text}, {tuple_of(order)})"
        if len(kept) == len(axes) or (may_broadcast and all(axis in kept for axis in axes[len(axes) - len(kept):])):
            return text
        text += f"[{', '.join(':' if axis in kept else 'None' for axis in axes)}]"
        return text if may_broadcast else f"({text} + zeros({tuple_of(map(length, axes))}))"

    def along(self, axes, depth, functions, most_axes=2):
        """Returns a reduction of more axes to these."""
        spare = [axis for axis in "abc" if axis not in axes]
        if not spare:
            return self.exact(axes, depth)
        folded = self.random.sample(spare, self.random.randint(1, min(most_axes, len(spare))))
        keeps = "1" in axes and self.random.random() < 0.7
        wide = list(axes.replace("1", folded[0]) if keeps else axes)
        for axis in [] if keeps else folded:
            wide.insert(self.random.randint(0, len(wide)), axis)
        places = [wide.index(axis) - self.random.choice([0, len(wide)]) for axis in folded if axis in wide]
        named = "" if not axes else f", axis={places[0] if len(places) == 1 else tuple_of(places)}"
        return (f"{self.random.choice(functions)}({self.exact(''.join(wide), depth)}{named}"
                f"{', keepdims=True' if keeps else ''})")

    def product(self, axes, depth):
        spare = [axis for axis in "abc" if axis not in axes]
        if not spare and "1" in axes:
            return self.exact(axes, depth)
        inner = self.random.choice(spare or ["1"])
        if not axes:
            left, right = inner, inner
        elif len(axes) == 1:
            left, right = self.random.choice([(axes + inner, inner), (inner, inner + axes)])
        else:
            left, right = axes[:-1] + inner, self.random.choice([axes[:-2], ""]) + inner + axes[-1]
        return f"wrap({self.exact(left, depth)} @ {self.exact(right, depth)} + {self.leaf(axes, True)})"

    def exact(self, axes, depth):
        if depth == 0:
            return self.leaf(axes, False)
        choose = self.random.choice

        def same():
            return self.exact(axes, self.random.randint(0, depth - 1))

        def other():
            return self.leaf(axes, True) if self.random.random() < 0.7 else same()

        ways = [lambda: f"wrap({same()} {choose('+-*')} {other()})",
                lambda: f"wrap({other()} {choose('+-*')} {same()})",
                lambda: f"{choose(['min', 'max'])}({same()}, {other()})",
                lambda: f"where({other()} {choose(['<', '==', '>='])} {other()}, {same()}, 2)",
                lambda: f"wrap({self.along(axes, depth - 1, ['sum', 'sum', 'min', 'max'])})",
                lambda: f"wrap({self.along(axes, depth - 1, ['argmin', 'argmax'], 1 if axes else 3)})",
                lambda: self.product(axes, depth - 1)]
        if axes:
            place = self.random.randrange(len(axes))
            size = length(axes[place])
            before = ":, " * place

            def centered():
                value = same()
                return f"wrap({value} - {choose(['sum', 'max'])}({value}, axis={place}, keepdims=True))"

            def rotated():
                return f"concat(({same()}[{before}1:], {same()}[{before}:1]), axis={place})"

            def best_few():
                count = f"({size} < 3) * ({size} - 3) + 3"
                return (f"wrap({same()} + sum({choose(['top_k', 'arg_top_k'])}({same()}, {count}, axis={place}, "
                        f"largest={choose([True, False])}), axis={place}, keepdims=True))")

            def keys():
                return f"abs(int({self.exact(axes[0], 0)})) % max({length(axes[0])}, 1)"

            ways += [best_few, lambda: f"wrap(segment_sum({same()}, {keys()}, {length(axes[0])}))",
                     lambda: f"wrap({same()} + bincount({keys()}, {length(axes[0])})[:{', None' * (len(axes) - 1)}])",
                     lambda: f"wrap(take(histogram({same()}, 9, -4, 5), int({same()})))",
                     centered, centered, rotated,
                     lambda: f"wrap({choose(['cumsum', 'sort', 'argsort'])}({same()}, axis={place}))",
                     lambda: f"reshape(transpose({same()}), {tuple_of(map(length, axes))})",
                     lambda: f"concat(({same()}, {same()}), axis={place})[{before}1::2]",
                     lambda: f"take({same()}, arange({size}) * 5 % max({size}, 1) - {size}, axis={place})",
                     lambda: f"wrap({same()} + arange({size})[{'None, ' * place}:{', None' * (len(axes) - place - 1)}])",
                     lambda: f"take(concat((v, arange(13))), int({same()}))"]
        return choose(ways)()

    def inexact(self, axes):
        if axes and self.random.random() < 0.4:
            return f"softmax(real({self.exact(axes, 1)}), axis={self.random.randrange(len(axes))})"
        if self.random.random() < 0.3:
            return self.along(axes, 1, ["any", "all"])
        return f"tanh({self.along(axes, 1, ['mean', 'var', 'std', 'logsumexp'])} / 8.0)"


def awkward_lengths(seed, largest):
    """Returns lengths for a, b and c whose product is at most `largest`."""
    choose = random.Random(seed)
    while True:
        lengths = [choose.choice([1, 1, 2, 3, 4, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 64, 128, 255, 256, 257,
                                  1024, 1031, 4099, 40_000, 70_001] + [0] * (seed % 4 == 0))
                   for _ in range(3)]
        if np.prod(np.maximum(lengths, 1)) <= largest:
            return lengths
