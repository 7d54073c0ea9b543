#include "files/npy.hpp"

#include "support.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <numeric>
#include <thread>

#include <sys/stat.h>

namespace compute::files::test {

namespace {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + (version == 1 ? ""s : "\0\0"s) + header + data;
}

std::string header(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "{'descr': " + descr + ", 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

array read_numbers(const std::filesystem::path& path) {
  return read_npy(path);
}

array read(const std::string& contents) {
  return read_npy(scratch_file{"a.npy"}.holding(contents));
}

std::string npy_refusal(const std::string& contents) {
  return cause_of(read_numbers, scratch_file{"a.npy"}.holding(contents));
}

// Feeds a pipe with contents that its reader takes in full.
struct filled_pipe {
  explicit filled_pipe(const std::string& contents) {
    REQUIRE(::mkfifo(file.path.c_str(), 0600) == 0);
    writer = std::jthread{[this, contents] { file.holding(contents); }};
  }

  scratch_file file{"pipe"};
  std::jthread writer;
};

} // namespace

TEST_CASE("npy: every version and either byte order is read") {
  const auto expected = array_of<std::int16_t>({0x0102, -2});
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(same(read(npy(header("'<i2'", "(2,)"), "\2\1\xfe\xff", version)), expected));
    CHECK(same(read(npy(header("'>i2'", "(2,)"), "\1\2\xff\xfe", version)), expected));
  }
  CHECK(
      same(read(npy(header("'>f8'", "()"), "\x3f\xf8\0\0\0\0\0\0"s)), array_of<double>({1.5}, {})));
}

TEST_CASE("npy: bools, empty shapes and the headers of other writers are read") {
  CHECK(same(read(npy(header("'|b1'", "(3,)"), "\0\1\xff"s)), array_of<std::uint8_t>({0, 1, 1})));
  CHECK(same(read(npy(header("'<f4'", "(3, 0, 2)", true))), array_of<float>({}, {3, 0, 2})));
  const auto expected = array_of<std::uint8_t>({7, 8}, {1, 2});
  CHECK(same(read(npy(header("u'|u1'", "(1L, 2L)"), "\7\10 and a second array")), expected));
  CHECK(
      same(read(npy(R"({"shape":(1,2),"fortran_order":False,"descr":"u1"})", "\7\10")), expected));
}

TEST_CASE("npy: Fortran order of any rank becomes C order") {
  CHECK(rc::check([] {
    const auto rank = *rc::gen::inRange<std::size_t>(0, 6);
    const auto shape = *rc::gen::container<std::vector<std::size_t>>(
        rank, rc::gen::inRange<std::size_t>(1, rank > 3 ? 6 : 40));
    std::vector<std::uint16_t> expected(array{{}, shape, {}}.size());
    std::iota(expected.begin(), expected.end(), std::uint16_t{0});
    std::string data;
    std::vector<std::size_t> index(rank);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      std::size_t value = 0;
      for (std::size_t axis = 0; axis < rank; ++axis)
        value = value * shape[axis] + index[axis];
      data += {static_cast<char>(value / 256), static_cast<char>(value % 256)};
      for (std::size_t axis = 0; axis < rank && ++index[axis] == shape[axis]; ++axis)
        index[axis] = 0;
    }
    RC_ASSERT(
        same(read(npy(header("'>u2'", shape_text(shape), true), data)), array_of(expected, shape)));
  }));
}

TEST_CASE("npy: a pipe is read, and its claims are not allocated") {
  const filled_pipe good{npy(header("'|u1'", "(300000,)"), std::string(300000, '\5'))};
  CHECK(same(read_npy(good.file.path), array_of(std::vector<std::uint8_t>(300000, 5))));
  const filled_pipe bad{npy(header("'|u1'", "(1000000000000000,)"), "abc")};
  CHECK(cause_of(read_numbers, bad.file.path) ==
        "is truncated: a (1000000000000000,) array of uint8 "
        "needs 1000000000000000 bytes, but 3 are left");
}

TEST_CASE("npy: truncation and absurd claims are refused") {
  const auto whole = npy(header("'<i2'", "(2,)"), "abcd");
  for (std::size_t size = 1; size < whole.size(); ++size)
    CHECK(npy_refusal(whole.substr(0, size)).starts_with("is truncated"));
  CHECK(npy_refusal(npy(header("'<f8'", "(1000000000000000,)"))).starts_with("is truncated"));
  CHECK(npy_refusal(npy(header("'<f8'", "(4294967296, 4294967296)"))) ==
        "the shape (4294967296, 4294967296) is too large");
  CHECK(npy_refusal("\x93NUMPY\2\0\xff\xff\xff\xff"s).starts_with("claims a header of 4294967295"));
  CHECK(npy_refusal(npy("{}", "", 4)).starts_with("has .npy version 4.0"));
  CHECK(npy_refusal(npy(header("'<f8'", shape_text(std::vector<std::size_t>(65, 1))))) ==
        "has more than 64 axes");
  for (const auto& text : {""s, "{}"s, "{'descr"s, "{'a\nb': 1}"s, header("'<f4'", "(-1,)"),
                           header("'<f4'", "(1.5,)"), header("'<f4'", "(), 'shape': ()"),
                           header("'<f4'", "(99999999999999999999,)"), header("'<f4'", "()") + "x"})
    CHECK(npy_refusal(npy(text)).starts_with("has a damaged .npy header: "));
}

TEST_CASE("npy: other data and other formats are refused by name") {
  const auto held = [](const std::string& descr) {
    const auto text = npy_refusal(npy(header(descr, "(1,)")));
    return text.substr(0, text.find(';'));
  };
  CHECK(held("'|O'") == "holds pickled Python objects");
  CHECK(held("'<c8'") == "holds complex numbers");
  CHECK(held("[('x', '<f4')]") == "holds structured data");
  CHECK(held("'<U3'") == "holds strings");
  CHECK(held("'<M8[ns]'") == "holds datetimes");
  CHECK(held("'<f16'") == "holds long doubles");
  CHECK(held("'<i3'") == "holds the unknown dtype \"i3\"");
  CHECK(npy_refusal("PK\3\4....") == "is a .npz or zip archive, not a .npy array");
  CHECK(npy_refusal("1,2\n3,4\n") == "is text (such as CSV), not a .npy array");
  CHECK(npy_refusal("\x1f\x8b\x08") == "is gzip data, not a .npy array");
  CHECK(npy_refusal("") == "is empty, not a .npy array");
  const scratch_file missing{"a.npy"};
  CHECK(cause_of(read_numbers, missing.path) == "cannot read: No such file or directory");
  CHECK(cause_of(read_numbers, missing.path.parent_path()) == "is a folder, not a file");
}

TEST_CASE("npy: the written bytes are NumPy's") {
  const scratch_file file{"a.npy"};
  const auto padded = [](std::string text) { return text.append(117 - text.size(), ' ') + '\n'; };
  write_npy(file.path, array_of<std::uint8_t>({1, 2}, {2, 1}));
  CHECK(file.contents() == npy(padded(header("'|u1'", "(2, 1)")), "\1\2"));
  write_npy(file.path, array_of<half>({half{1.0}}, {}));
  CHECK(file.contents() == npy(padded(header("'<f2'", "()")), "\0\x3c"s));
  write_npy(file.path, array_of<std::int64_t>({}));
  CHECK(file.contents() == npy(padded(header("'<i8'", "(0,)"))));
}

TEST_CASE("npy: a failed write names the path and keeps the old file") {
  const scratch_file file{"a.npy"};
  const auto write_short = [](const auto& path) { write_npy(path, array_of<float>({1}, {2})); };
  CHECK(cause_of(write_short, file.holding("old")) ==
        "4 bytes do not make a (2,) array of float32");
  CHECK(file.contents() == "old");
  const auto write = [](const auto& path) { write_npy(path, array_of<float>({1})); };
  CHECK(cause_of(write, file.path / "b.npy") == "cannot write: Not a directory");
}

} // namespace compute::files::test
