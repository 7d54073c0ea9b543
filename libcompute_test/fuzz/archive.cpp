// Any .npz or safetensors file is refused with an error of one line, or gives arrays with as many
// bytes as their shapes say.

#include "support/fuzz_input.hpp"

#include "files/archive.hpp"

#include <limits>

namespace files = compute::files;

namespace {

template <class Read>
void tolerate_refusal(Read read) {
  try {
    read();
  } catch (const std::runtime_error& error) {
    require(std::string_view{error.what()}.find('\n') == std::string_view::npos);
  }
}

} // namespace

std::vector<std::string> seeds() {
  constexpr auto single = compute::element_type_of<float>;
  const std::vector<files::named_array> arrays{
      {"w", {single, {2, 3}, std::vector<std::byte>(24)}},
      {"fc1.bias", {compute::element_type_of<std::uint8_t>, {}, {std::byte{7}}}},
      {"z", {single, {1, 2}, std::vector<std::byte>(8), false, files::complex_of(single)}}};
  std::vector<std::string> all;
  for (const auto& [name, compresses] :
       {std::pair{"seed.npz", false}, {"seed.npz", true}, {"seed.safetensors", false}}) {
    const auto path = std::filesystem::temp_directory_path() / name;
    files::write_archive(path, arrays, compresses);
    all.emplace_back(
        files::as_text(files::input_file{path}.read(std::numeric_limits<std::size_t>::max())));
    std::filesystem::remove(path);
  }
  return all;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tolerate_refusal([&] {
    const auto archive = files::open_archive(as_file(as_text(data, size)));
    for (const auto& name : archive->names())
      tolerate_refusal([&] {
        const auto values = archive->read(name, true);
        require(values.bytes.size() == values.size() * values.type.size);
      });
  });
  return 0;
}
