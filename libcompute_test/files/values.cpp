#include "files/convert.hpp"
#include "files/print.hpp"

#include "support.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace compute::files::test {

namespace {

using std::int32_t, std::int64_t, std::int8_t, std::uint32_t, std::uint64_t, std::uint8_t;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class To, class From>
bool fits(From value) {
  return error_of([&] { convert(array_of<From>({value}), element_type_of<To>, "x"); }) ==
         "no error";
}

template <class T>
bool parses_to(std::string_view text, const std::vector<T>& expected) {
  return same(parse_values(text, element_type_of<T>), array_of(expected));
}

template <class T>
std::string parse_error(std::string_view text) {
  return error_of([&] { parse_values(text, element_type_of<T>); });
}

template <class T>
std::string text_of(T value) {
  return format_value(element_type_of<T>, reinterpret_cast<const std::byte*>(&value));
}

template <class T, class Bits>
bool reads_back(Bits bits) {
  const auto value = std::bit_cast<T>(bits);
  return std::isnan(static_cast<float>(value)) ? text_of(value) == "nan"
                                               : parses_to<T>(text_of(value), {value});
}

std::string printed(const array& values, bool abridge) {
  const scratch_file file{"out"};
  auto* stream = std::fopen(file.path.c_str(), "w");
  print(stream, values, abridge);
  std::fclose(stream);
  return file.contents();
}

array counting(std::vector<std::size_t> shape) {
  std::vector<int32_t> values(array{{}, shape, {}}.size());
  std::iota(values.begin(), values.end(), 0);
  return array_of(values, std::move(shape));
}

} // namespace

TEST_CASE("convert: exact values keep their shape, and the same type is not copied") {
  CHECK(same(convert(array_of<int64_t>({-3, 2048}, {2, 1}), element_type_of<half>, "x"),
             array_of<half>({half{-3.0}, half{2048.0}}, {2, 1})));
  CHECK(same(convert(array_of<double>({-0.0, 255}), element_type_of<uint8_t>, "x"),
             array_of<uint8_t>({0, 255})));
  auto values = counting({5});
  const auto* memory = values.bytes.data();
  CHECK(convert(std::move(values), element_type_of<int32_t>, "x").bytes.data() == memory);
}

TEST_CASE("convert: the edges of each type") {
  CHECK(fits<int64_t>(-0x1p63));
  CHECK_FALSE(fits<int64_t>(0x1p63));
  CHECK(fits<uint64_t>(0x1p63));
  CHECK_FALSE(fits<uint64_t>(0x1p64));
  CHECK_FALSE(fits<int64_t>(uint64_t{1} << 63));
  CHECK_FALSE(fits<uint32_t>(-1));
  CHECK_FALSE(fits<double>(std::numeric_limits<int64_t>::max()));
  CHECK_FALSE(fits<double>(std::numeric_limits<uint64_t>::max()));
  CHECK_FALSE(fits<float>(16777217));
  CHECK_FALSE(fits<half>(2049));
  CHECK_FALSE(fits<half>(65536));
  CHECK_FALSE(fits<int32_t>(std::nan("")));
  CHECK_FALSE(fits<int32_t>(infinity));
  CHECK(fits<half>(std::nan("")));
  CHECK(fits<half>(-infinity));
  CHECK_FALSE(fits<float>(0.1));
  CHECK_FALSE(fits<float>(1e300));
}

TEST_CASE("convert: an integer fits a double if its set bits span at most 53") {
  CHECK(rc::check([](uint64_t bits, uint8_t shift) {
    const auto value = bits << shift % 16;
    RC_ASSERT(fits<double>(value) == (std::countl_zero(value) + std::countr_zero(value) >= 11));
  }));
}

TEST_CASE("convert: the error names the first value and its index") {
  const auto values = array_of<double>({1, 2, 3, 4.5, 5.5, 6}, {2, 3});
  CHECK(error_of([&] { convert(values, element_type_of<int32_t>, "a.npy"); }) ==
        "a.npy: the float64 value 4.5 at index [1, 0] does not fit exactly in int32");
}

TEST_CASE("round_to: floats round, but do not overflow") {
  CHECK(same(round_to(array_of<double>({0.1, 1e-60, -infinity}), element_type_of<float>, "x"),
             array_of<float>({0.1F, 0, -HUGE_VALF})));
  CHECK(error_of([] {
          round_to(array_of<float>({65519, 65520}), element_type_of<half>, "x");
        }) == "x: the float32 value 65520 at index [1] is too large for float16");
}

TEST_CASE("product_type: every pair") {
  std::vector<element_type> types;
  for (const auto* name : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                           "half", "float", "double"})
    types.push_back(*detail::parse_element_type(name));
  std::string table;
  for (const auto& x : types)
    for (const auto& y : types)
      table += to_string(product_type(x, y)).front();
  CHECK(table == "iiiiilllddd"
                 "iiiiilllddd"
                 "iiiiilllddd"
                 "iiiiilllddd"
                 "iiiiilllddd"
                 "llllllllddd"
                 "llllllllddd"
                 "llllllllddd"
                 "ddddddddffd"
                 "ddddddddffd"
                 "ddddddddddd");
}

TEST_CASE("parse_values: numbers in every spelling") {
  CHECK(parses_to<int32_t>("7,+010, -0x1E ,2.0,1e3,-2.5e3,1200e-2,0.0e99",
                           {7, 10, -30, 2, 1000, -2500, 12, 0}));
  CHECK(parses_to<int64_t>("-9223372036854775808,9007199254740993.0",
                           {std::numeric_limits<int64_t>::min(), 9007199254740993}));
  CHECK(parses_to<uint64_t>("18446744073709551615,-0", {~uint64_t{0}, 0}));
  CHECK(parses_to<float>("0.1,0x10,-inf,1e-60,.5", {0.1F, 16, -HUGE_VALF, 0, 0.5F}));
}

TEST_CASE("parse_values: the error names the word") {
  for (const std::string word :
       {"128", "-129", "1.5", "0xff", "inf", "nan", "1e30", "1e-999", "1.00000000000000000001"})
    CHECK(parse_error<int8_t>("1," + word) == word + " does not fit in int8");
  CHECK(parse_error<uint64_t>("-1") == "-1 does not fit in uint64");
  CHECK(parse_error<int64_t>("-9223372036854775809") ==
        "-9223372036854775809 does not fit in int64");
  CHECK(parse_error<float>("1e39") == "1e39 does not fit in float32");
  CHECK(parse_error<half>("1e5") == "1e5 does not fit in float16");
  for (const std::string word : {"", "-", "--1", "0x", "1e", "1 2", "seven"})
    CHECK(parse_error<int32_t>("1," + word) == '"' + word + "\" is not a number");
}

TEST_CASE("format_value: the text is short and reads back") {
  CHECK(text_of(int8_t{-65}) == "-65");
  CHECK(text_of(uint8_t{65}) == "65");
  CHECK(text_of(0.1F) == "0.1");
  CHECK(text_of(56.0) == "56");
  CHECK(text_of(half{0.1}) == "0.1");
  CHECK(text_of(half{0.015625}) == "0.01563");
  int wrong_halves = 0;
  for (int bits = 0; bits <= 0xffff; ++bits)
    wrong_halves += reads_back<half>(static_cast<std::uint16_t>(bits)) ? 0 : 1;
  CHECK(wrong_halves == 0);
  CHECK(rc::check([](uint32_t narrow, uint64_t wide) {
    RC_ASSERT(reads_back<float>(narrow));
    RC_ASSERT(reads_back<double>(wide));
    RC_ASSERT(reads_back<int64_t>(wide));
  }));
}

TEST_CASE("print: any rank") {
  CHECK(printed(array_of<double>({-1.5}, {}), true) == "-1.5\n");
  CHECK(printed(counting({2, 0}), true).empty());
  CHECK(printed(counting({8}), true) == "0 1 2 3 4 5 6 7\n");
  CHECK(printed(counting({2, 2, 3}), true) == " 0  1  2\n 3  4  5\n\n 6  7  8\n 9 10 11\n");
}

TEST_CASE("print: over 1000 elements are abridged on request") {
  CHECK(printed(counting({1000}), true).size() == 4000);
  CHECK(printed(counting({1001}), false).size() == 5005);
  CHECK(printed(counting({1001}), true) == "   0    1    2 ...  998  999 1000\n");
  CHECK(printed(counting({501, 2}), true) ==
        "   0    1\n   2    3\n   4    5\n...\n 996  997\n 998  999\n1000 1001\n");
  CHECK(printed(counting({1001, 1, 1}), true) ==
        "   0\n\n   1\n\n   2\n\n...\n\n 998\n\n 999\n\n1000\n");
}

} // namespace compute::files::test
