#include "files/safetensors.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <bit>

namespace compute::files {

namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little);

/// The format's own limit.
constexpr std::size_t max_json_size = 100'000'000;
constexpr std::size_t max_tensor_axes = 64;
constexpr auto metadata_key = "__metadata__";

struct tensor_type {
  std::string_view name;
  element_type type;
};

constexpr auto tensor_types = std::to_array<tensor_type>({
    {"F64", element_type_of<double>},
    {"F32", element_type_of<float>},
    {"F16", element_type_of<half>},
    {"BF16", element_type_of<bfloat16>},
    {"I64", element_type_of<std::int64_t>},
    {"I32", element_type_of<std::int32_t>},
    {"I16", element_type_of<std::int16_t>},
    {"I8", element_type_of<std::int8_t>},
    {"U64", element_type_of<std::uint64_t>},
    {"U32", element_type_of<std::uint32_t>},
    {"U16", element_type_of<std::uint16_t>},
    {"U8", element_type_of<std::uint8_t>},
    {"BOOL", element_type_of<std::uint8_t>},
    {"C64", element_type_of<float>.vector(2)},
});

struct tensor_entry {
  std::string name;
  std::string dtype;
  std::vector<std::size_t> shape;
  std::size_t begin = 0;
  std::size_t end = 0;
};

std::vector<std::size_t> counts_in(const json& entry, const char* key) {
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_array() || found->size() > max_tensor_axes ||
      !std::all_of(found->begin(), found->end(),
                   [](const json& x) { return x.is_number_unsigned(); }))
    throw std::runtime_error{
        fmt::format("its {} must be a list of up to {} whole numbers", key, max_tensor_axes)};
  return found->get<std::vector<std::size_t>>();
}

tensor_entry parse_entry(const std::string& name, const json& entry) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string())
    throw std::runtime_error{"it has no dtype"};
  const auto offsets = counts_in(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1])
    throw std::runtime_error{"its data_offsets must be a start and an end"};
  return {name, dtype->get<std::string>(), counts_in(entry, "shape"), offsets[0], offsets[1]};
}

/// Returns the entries in the order of their bytes.
std::vector<tensor_entry> parse_entries(std::string_view text) {
  json header;
  try {
    header = json::parse(text);
  } catch (const json::parse_error& error) {
    throw std::runtime_error{
        fmt::format("is damaged: its header is no JSON at byte {}", error.byte)};
  } catch (const json::out_of_range&) {
    throw std::runtime_error{"is damaged: its header has a number that is out of range"};
  }
  std::vector<tensor_entry> entries;
  for (const auto& item : header.items())
    if (item.key() != metadata_key)
      entries.push_back(naming_errors(quoted_name(item.key()),
                                      [&] { return parse_entry(item.key(), item.value()); }));
  std::ranges::stable_sort(entries, {}, [](const tensor_entry& x) {
    return std::pair{x.begin, x.end};
  });
  return entries;
}

class safetensors_reader final : public archive {
public:
  explicit safetensors_reader(random_file file) : file_{std::move(file)} {
    auto input = file_.from(0);
    const auto length = load<std::uint64_t>(input.read_exactly(8, "the header's length").data());
    if (length > max_json_size)
      throw std::runtime_error{
          fmt::format("claims a header of {} bytes; the limit is {}", length, max_json_size)};
    entries_ = parse_entries(as_text(input.read_exactly(length, "the header")));
    start_ = 8 + length;
    std::size_t end = 0;
    for (const auto& entry : entries_) {
      if (std::exchange(end, entry.end) != entry.begin)
        throw std::runtime_error{
            fmt::format("is damaged: {} does not start where the array before it ends",
                        quoted_name(entry.name))};
      names_.push_back(entry.name);
    }
    if (const auto left = file_.size() - start_; end != left)
      throw std::runtime_error{
          fmt::format("is {}: its arrays have {} bytes, but {} follow the header",
                      end > left ? "truncated" : "damaged", end, left)};
  }

private:
  array read_member(std::size_t index, bool takes_compounds) const override {
    const auto& [name, dtype, shape, begin, end] = entries_[index];
    const auto* const known = std::ranges::find(tensor_types, dtype, &tensor_type::name);
    if (known == tensor_types.end() || (known->type.lanes > 1 && !takes_compounds))
      throw std::runtime_error{fmt::format("the dtype {} is not supported", quoted_name(dtype))};
    const auto what = describe(known->type, shape);
    if (data_size(known->type, shape) != end - begin)
      throw std::runtime_error{
          fmt::format("is damaged: {} bytes do not make {}", end - begin, what)};
    array values{known->type.scalar(), shape,
                 file_.from(start_ + begin).read_exactly(end - begin, what), dtype == "BOOL"};
    if (values.holds_bools)
      for (auto& value : values.bytes)
        value = std::min(value, std::byte{1});
    if (known->type.lanes > 1) {
      values.shape.push_back(known->type.lanes);
      values.compound = complex_of(values.type);
    }
    return values;
  }

  random_file file_;
  std::vector<tensor_entry> entries_;
  std::size_t start_ = 0;
};

element_type stored_type(const array& values) {
  return values.type.vector(values.is_complex() ? 2 : 1);
}

json describe_entry(const named_array& next, std::size_t begin) {
  const auto& values = next.values;
  const auto* const known =
      std::ranges::find(tensor_types, stored_type(values), &tensor_type::type);
  if (next.name == metadata_key)
    throw std::runtime_error{"the format keeps this name for itself"};
  if (known == tensor_types.end())
    throw std::runtime_error{"safetensors cannot hold " + to_string(stored_type(values)) +
                             "; .npz can"};
  check_size(values);
  const auto shape = values.stored_shape();
  return {{"dtype", known->name},
          {"shape", std::vector(shape.begin(), shape.end())},
          {"data_offsets", {begin, begin + values.bytes.size()}}};
}

} // namespace

std::shared_ptr<const archive> open_safetensors(const random_file& file) {
  return std::make_shared<safetensors_reader>(file);
}

void write_safetensors(const std::filesystem::path& path, std::span<const named_array> arrays) {
  // Wide elements come first, so that a reader that maps the file finds each one aligned.
  std::vector<const named_array*> order;
  for (const auto& next : arrays)
    order.push_back(&next);
  std::ranges::stable_sort(order, std::greater{},
                           [](const auto* x) { return stored_type(x->values).size; });
  auto header = json::object();
  std::vector<std::span<const std::byte>> parts(2);
  std::size_t begin = 0;
  for (const auto* const next : order) {
    header[next->name] =
        naming_errors(quoted_name(next->name), [&] { return describe_entry(*next, begin); });
    begin += parts.emplace_back(next->values.bytes).size();
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const json::type_error&) {
    throw std::runtime_error{"names must be in UTF-8"};
  }
  text.append(-text.size() % 8, ' ');
  const std::uint64_t length = text.size();
  parts[0] = std::as_bytes(std::span{&length, 1});
  parts[1] = std::as_bytes(std::span{text});
  write_file(path, parts);
}

} // namespace compute::files
