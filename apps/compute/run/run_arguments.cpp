#include "run/run_arguments.hpp"

#include "command.hpp"
#include "data/inputs.hpp"
#include "files/archive.hpp"
#include "files/convert.hpp"
#include "files/pictures/picture.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <set>

namespace compute::cli {

namespace {

using argument_kind = run_argument::kind;

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == ',')
      parts.emplace_back();
    else if (c != ' ')
      parts.back() += c;
  }
  return parts;
}

sampler parse_sampler(const std::string& text) {
  static const std::map<std::string, address_mode> modes{
      {"none", address_mode::none},
      {"clamp_to_edge", address_mode::clamp_to_edge},
      {"clamp", address_mode::clamp},
      {"repeat", address_mode::repeat},
      {"mirrored_repeat", address_mode::mirrored_repeat}};
  sampler result;
  for (const auto& word : split_at_commas(text)) {
    if (word == "linear" || word == "nearest")
      result.filter = word == "linear" ? filter_mode::linear : filter_mode::nearest;
    else if (word == "normalized")
      result.normalized = true;
    else if (modes.contains(word))
      result.address = modes.at(word);
    else if (!word.empty())
      throw usage_error{"'" + word +
                        "' is none of nearest, linear, none, clamp_to_edge, clamp, "
                        "repeat, mirrored_repeat and normalized"};
  }
  if (result.address >= address_mode::repeat && !result.normalized)
    throw usage_error{"a sampler that repeats must be normalized"};
  return result;
}

/// A file's name may have colons, so only a last part without a dot or slash is a count.
run_argument parse_out(const std::string& text) {
  const auto colon = text.rfind(':');
  if (colon == std::string::npos || text.find_first_of("./", colon) != std::string::npos)
    return {.is = argument_kind::out, .output = text};
  return {.is = argument_kind::out,
          .output = text.substr(0, colon),
          .count = terminal::parse_count(text.substr(colon + 1), "the count")};
}

/// Splits at the first colon that follows an existing file's name, or else at the first. The name
/// of an array follows that of an archive.
run_argument parse_inout(const std::string& text) {
  const auto first = text.find(':');
  if (first == std::string::npos)
    throw usage_error{"inout needs two files, as inout:x.npy:y.npy"};
  auto colon = first;
  std::error_code ignored;
  while (colon != std::string::npos && !std::filesystem::exists(text.substr(0, colon), ignored))
    colon = text.find(':', colon + 1);
  colon = colon == std::string::npos ? first : colon;
  if (const auto path = text.substr(0, colon); array_place{path}.is_archive()) {
    const auto archive = files::open_archive(path);
    const auto name_until = [&](std::size_t end) {
      return text.substr(colon + 1, end - colon - 1);
    };
    const auto next = text.find(':', colon + 1);
    auto end = next;
    while (end != std::string::npos && !archive->contains(name_until(end)))
      end = text.find(':', end + 1);
    colon = end != std::string::npos ? end : next != std::string::npos ? next : colon;
  }
  return {argument_kind::inout, text.substr(0, colon), text.substr(colon + 1)};
}

run_argument parse_word(const std::string& word) {
  if (word == "count")
    return {.is = argument_kind::count};
  if (word == "null")
    return {.is = argument_kind::null};
  const auto colon = word.find(':');
  if (colon == std::string::npos)
    return {.input = word.substr(word.starts_with(' ') ? 1 : 0)};
  const auto head = word.substr(0, colon);
  const auto rest = word.substr(colon + 1);
  if (head == "sampler")
    return {.is = argument_kind::sampler, .sampling = parse_sampler(rest)};
  if (head == "local" || head == "scratch")
    return {.is = head == "local" ? argument_kind::local : argument_kind::scratch,
            .count = terminal::parse_count(rest, "the count")};
  if (head != "in" && head != "raw" && head != "out" && head != "inout")
    throw usage_error{"'" + head + ":' is no kind of ARG"};
  auto result = head == "in" || head == "raw"
                    ? run_argument{.is = argument_kind::in, .input = rest, .is_raw = head == "raw"}
                : head == "out" ? parse_out(rest)
                                : parse_inout(rest);
  if ((head != "out" && result.input.empty()) || (head.ends_with("out") && result.output.empty()))
    throw usage_error{"a file's name is missing"};
  return result;
}

void check_value(const run_argument& given, const element_type& type) {
  if (given.is == argument_kind::count) {
    if (type.lanes != 1 ||
        (type.kind != element_kind::signed_integer && type.kind != element_kind::unsigned_integer))
      throw usage_error{"only an integer can hold the count"};
    return;
  }
  if (given.is == argument_kind::in)
    return;
  if (type.kind == element_kind::structure)
    throw usage_error{"a struct needs in: with one record, or raw:"};
  if (given.is != argument_kind::value)
    throw usage_error{"it needs a number"};
  if (const auto count = files::parse_values(given.input, type.scalar()).size();
      count != type.lanes)
    throw usage_error{
        fmt::format("it needs {} number{}, not {}", type.lanes, type.lanes == 1 ? "" : "s", count)};
}

void check_memory(const run_argument& given, const parameter_info& parameter) {
  const bool image = takes_image(parameter);
  if (image && (given.is > argument_kind::inout || given.is_raw))
    throw usage_error{"it needs in:, out: or inout: with a picture or a .npy file"};
  if (given.is > argument_kind::inout && given.is != argument_kind::scratch &&
      given.is != argument_kind::null)
    throw usage_error{"it needs in:, out:, inout: or scratch:, or else raw: or null"};
  if (given.output == "-" && parameter.type.kind == element_kind::structure)
    throw usage_error{"structs cannot be printed, so they need a file"};
  if (!given.output.empty() && !parameter.writable)
    throw usage_error{"the kernel cannot write it"};
  if (given.is == argument_kind::in && !parameter.readable)
    throw usage_error{"the kernel cannot read it"};
  if (image && given.count)
    throw usage_error{"an image takes its size from the range, not from a count"};
  if (image && !given.output.empty() && given.output != "-" && !given.output.ends_with(".npy"))
    files::check_picture_path(given.output);
}

void check_fit(const run_argument& given, const parameter_info& parameter) {
  if (parameter.kind == parameter_kind::sampler) {
    if (given.is != argument_kind::sampler)
      throw usage_error{"it needs sampler:"};
  } else if (!takes_image(parameter) && (parameter.kind > parameter_kind::local_pointer ||
                                         parameter.type.kind == element_kind::unknown)) {
    throw usage_error{"compute run cannot pass a " + parameter.type_name};
  } else if (parameter.kind == parameter_kind::value) {
    check_value(given, parameter.type);
  } else if (parameter.kind != parameter_kind::local_pointer) {
    check_memory(given, parameter);
  } else if (given.is != argument_kind::local) {
    throw usage_error{"it needs local:N"};
  }
}

} // namespace

std::vector<run_argument> parse_run_arguments(const std::vector<std::string>& words,
                                              const kernel_info& kernel,
                                              std::span<const run_parameter> parameters) {
  std::size_t width = 0;
  for (const auto& parameter : parameters)
    width = std::max(width, to_string(parameter).size());
  std::vector<run_argument> result;
  std::set<std::filesystem::path> outputs;
  std::string table;
  for (std::size_t i = 0; i < std::max(words.size(), parameters.size()); ++i) {
    table += fmt::format("\n  {:<{}}  {}", i < parameters.size() ? to_string(parameters[i]) : "",
                         width, i < words.size() ? words[i] : "");
    try {
      if (i >= words.size() || i >= parameters.size())
        throw usage_error{i >= words.size() ? "missing" : "one too many"};
      auto given = parse_word(words[i]);
      check_fit(given, parameters[i]);
      if (!given.output.empty() && given.output != "-" &&
          !outputs.insert(std::filesystem::absolute(given.output).lexically_normal()).second)
        throw usage_error{"another output has this file"};
      result.push_back(std::move(given));
    } catch (const std::runtime_error& error) {
      table += fmt::format("  <- {}", error.what());
    }
  }
  if (result.size() != words.size() || words.size() != parameters.size())
    throw usage_error{fmt::format("the ARGs do not fit {}{}", to_string(kernel), table)};
  return result;
}

dims parse_dims(const std::string& text, const std::string& option) {
  if (text.empty())
    return {};
  const auto parts = split_at_commas(text);
  if (parts.size() > 3)
    throw usage_error{option + " takes one to three numbers"};
  auto result = parts.size() == 1 ? dims{0} : parts.size() == 2 ? dims{0, 0} : dims{0, 0, 0};
  for (std::size_t i = 0; i < parts.size(); ++i)
    result[i] = terminal::parse_count(parts[i], option);
  return result;
}

} // namespace compute::cli
