#include "support.hpp"

#include "compute/io.hpp"

#include <doctest/doctest.h>

namespace compute::files::test {

namespace {

template <class T>
std::string refusal_in(const caf::expected<T>& result) {
  return result ? "no error" : compute::to_string(result.error());
}

template <class T>
bool says(const caf::expected<T>& result, std::string_view words) {
  const auto text = refusal_in(result);
  INFO(text);
  return text.find(words) != std::string::npos;
}

} // namespace

TEST_CASE("a tensor goes through a .npy file, in any type that holds it") {
  const scratch_file file{"a.npy"};
  REQUIRE(io::write_tensor(file.path, tensor<double>{{1, -2, 300, 0.1}, {2, 1, 2}}));
  CHECK(io::read_tensor<float>(file.path).value() == tensor<float>{{1, -2, 300, 0.1F}, {2, 1, 2}});
  CHECK(io::read_tensor<host_array<double>>(file.path).value().data[3] == 0.1);
  CHECK(says(io::read_tensor<int>(file.path),
             "0.1 at index [1, 0, 1] does not fit exactly in int32"));
  CHECK(says(io::read_tensor<std::complex<float>>(file.path), "a.npy: holds no complex numbers"));
  CHECK(
      says(io::write_tensor(file.path, tensor<int>{{1}, {2}}), "4 bytes do not make a (2,) array"));
  CHECK(says(io::write_tensor(file.path, tensor<bfloat16>{{bfloat16{1}}, {}}), "safetensors can"));
  CHECK(io::read_tensor<double>(file.path).value().data.size() == 4);
  CHECK(
      says(io::write_tensor(file.path.string() + ".npz", tensor<int>{{1}, {}}), "archive_writer"));

  REQUIRE(io::write_tensor(file.path, tensor<std::complex<double>>{{{1, 2}, {3, 4}}, {2}}));
  CHECK(io::read_tensor<std::complex<float>>(file.path).value() ==
        tensor<std::complex<float>>{{{1, 2}, {3, 4}}, {2}});
  CHECK(says(io::read_tensor<float>(file.path), "need std::complex"));
}

TEST_CASE("tensors go through each kind of archive") {
  const tensor<std::uint8_t> odd{{1, 2, 3}, {3}};
  const tensor<double> empty{{}, {0, 5}};
  const tensor<std::int64_t> single{{-7}, {}};
  const tensor<std::complex<float>> pairs{{{1, 2}}, {1, 1}};
  const tensor<half> large{std::vector(1'000'003, half{1.5}), {1'000'003}};
  const std::string strange = "layers/0.\"\xC3\xA9\":0";
  io::archive_writer writer;
  writer.add("odd", odd)
      .add("", empty)
      .add(strange, single)
      .add("pairs", pairs)
      .add("large", large);
  for (const auto& [name, how] : {std::pair{"a.npz", io::compression::none},
                                  {"a.NPZ", io::compression::deflate},
                                  {"a.safetensors", io::compression::none}}) {
    const scratch_file file{name};
    REQUIRE(refusal_in(writer.write(file.path, how)) == "no error");
    CHECK((file.contents().size() < 100'000) == (how == io::compression::deflate));
    const auto opened = io::archive::open(file.path).value();
    CHECK(opened.names().size() == 5);
    CHECK(opened.read<std::uint8_t>("odd").value() == odd);
    CHECK(opened.read<double>("").value() == empty);
    CHECK(opened.read<std::int64_t>(strange).value() == single);
    CHECK(opened.read<std::complex<float>>("pairs").value() == pairs);
    CHECK(opened.read<half>("large").value() == large);
    CHECK(opened.read<bfloat16>("odd").value().data[2] == bfloat16{3});
    CHECK(says(opened.read<float>("absent"), "has no array 'absent'; it has '"));

    CHECK(says(io::archive_writer{}.add("x", odd).add("x", odd).write(file.path), "two arrays"));
    CHECK(!io::archive_writer{}.add("\xFF", odd).write(file.path));
    REQUIRE(io::archive_writer{}.write(file.path));
    CHECK(io::archive::open(file.path).value().names().empty());
  }
  const scratch_file file{"a.safetensors"};
  CHECK(says(writer.write(file.path, io::compression::deflate), "no compression"));
  CHECK(says(writer.write(file.path.string() + ".bin"), "must end in .npz or .safetensors"));
  CHECK(says(io::archive::open(file.path), "No such file"));
  const tensor<bfloat16> brain{{bfloat16{0.1}, bfloat16{-3e38}}, {2}};
  REQUIRE(io::archive_writer{}.add("w", brain).write(file.path));
  CHECK(io::archive::open(file.path).value().read<bfloat16>("w").value() == brain);
}

TEST_CASE("a host image with padded rows goes through a picture") {
  const scratch_file file{"a.png"};
  const image_shape shape{{2, 2}, {channel_order::gray}};
  const auto padded = detail::carrier<host_image>::unpack(
      {detail::to_operand(std::vector<std::uint8_t>{1, 2, 9, 3, 4, 9}).host, {}, shape, 3});
  REQUIRE(io::write_image(file.path, padded));
  const auto read = io::read_image(file.path).value();
  CHECK(read.shape() == shape);
  CHECK(std::ranges::equal(read.bytes(), bytes_of<std::uint8_t>({1, 2, 3, 4})));
  CHECK(says(io::write_image(file.path, host_image{}), "a picture is 2D"));
  CHECK(says(io::read_image(file.holding("text")), "a.png: is text"));
}

} // namespace compute::files::test
