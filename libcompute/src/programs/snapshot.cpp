#include "programs/snapshot.hpp"

#include "compute/values/errc.hpp"
#include "programs/source_text.hpp"
#include "support/output_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace compute::detail {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t max_files = 10'000;
constexpr auto npos = std::string::npos;
constexpr auto blanks = " \t\f\v";

} // namespace

std::shared_ptr<const fs::path> make_private_folder() {
  const auto folder = std::make_shared<const temporary_path>([] {
    const char* const preferred = std::getenv("TMPDIR");
    for (const std::string base : {preferred != nullptr ? preferred : "", "/tmp"}) {
      // Drivers cannot take these characters in an option.
      auto name = base + "/libcompute-XXXXXX";
      if (base.starts_with('/') && base.find_first_of(" \t\n\"'\\") == npos &&
          ::mkdtemp(name.data()) != nullptr)
        return fs::path{name};
    }
    throw failure{errc::invalid_source, "includes need a temporary folder: set TMPDIR"};
  });
  return {folder, &folder->get()};
}

snapshot::snapshot(const source& code, compiler_input input)
    : input_{std::move(input)}, part_count_{access::state(code).parts.size()} {
  if (part_count_ == 0)
    throw failure{errc::invalid_source,
                  "the source is empty; registered kernels are on other nodes only"};
  for (const auto& [text_or_path, is_file] : access::state(code).parts) {
    if (is_file) {
      files_.push_back(
          {text_or_path, fs::path{text_or_path}.parent_path(), read_source(text_or_path)});
    } else if (text_or_path.ends_with(".cl") && text_or_path.find_first_of("(#\n") == npos &&
               !text_or_path.starts_with("//")) {
      throw failure{errc::invalid_source,
                    fmt::format("'{}' was given as the program's text; for a file, use "
                                "compute::source::file",
                                text_or_path)};
    } else {
      const auto name =
          part_count_ == 1 ? "<source>" : fmt::format("<source {}>", files_.size() + 1);
      files_.push_back({name, {}, normalize_source(text_or_path, name)});
    }
  }
  for (std::size_t i = 0; i < files_.size(); ++i)
    scan(i);
}

void snapshot::scan(std::size_t index) {
  const auto code = files_[index].code = blank_comments(files_[index].text);
  computed_includes_ = computed_includes_ || code.find("__has_include") != npos;
  for (auto hash = code.find('#'); hash != npos; hash = code.find('#', hash + 1)) {
    const auto before = hash == 0 ? npos : code.find_last_not_of(blanks, hash - 1);
    const auto word = code.find_first_not_of(blanks, hash + 1);
    if ((before != npos && code[before] != '\n') || word == npos ||
        code.compare(word, 7, "include") != 0)
      continue;
    const auto open = code.find_first_not_of(blanks, word + 7);
    if (open == npos || (code[open] != '"' && code[open] != '<')) {
      computed_includes_ = true;
      continue;
    }
    const auto close = code.find_first_of(code[open] == '"' ? "\"\n" : ">\n", open + 1);
    if (close == npos || code[close] == '\n')
      continue;
    // A header that is missing stays as it is: it may be the driver's, or under a false `#if`.
    const auto name = files_[index].text.substr(open + 1, close - open - 1);
    if (const auto header = find_header(name, files_[index].folder, code[open] == '"'))
      files_[index].includes.push_back({open, close + 1 - open, *header});
  }
}

std::optional<std::size_t> snapshot::find_header(const std::string& name, const fs::path& beside,
                                                 bool beside_first) {
  std::vector<fs::path> folders(input_.include_dirs.begin(), input_.include_dirs.end());
  folders.insert(beside_first ? folders.begin() : folders.end(), beside);
  folders.emplace_back(); // The working directory, as PoCL has it.
  for (const auto& folder : folders) {
    const auto path = folder / name;
    std::error_code error;
    if (!fs::is_regular_file(path, error))
      continue;
    const auto [known, is_new] = headers_.emplace(fs::canonical(path, error), files_.size());
    if (is_new && files_.size() >= max_files)
      throw failure{errc::invalid_source, fmt::format("the program has over {} files", max_files)};
    const auto index = known->second;
    if (is_new)
      files_.push_back({path.string(), path.parent_path(), read_source(path)});
    return index;
  }
  return std::nullopt;
}

std::string snapshot::render(const file& part, const std::string& folder) const {
  auto text = fmt::format("#line 1 {}\n", c_string(part.name));
  std::size_t copied = 0;
  for (const auto& [start, length, header] : part.includes) {
    if (computed_includes_)
      break;
    text.append(part.text, copied, start - copied);
    text += fmt::format("\"{}/{}.h\"", folder, header);
    copied = start + length;
  }
  // The second line end absorbs a continuation on the last line.
  return text.append(part.text, copied) + "\n\n";
}

std::string snapshot::fingerprint() const {
  auto result = fmt::format("{}{}{}{}{}", input_.flags, '\0', input_.prelude, '\0', part_count_);
  for (const auto& part : files_)
    result += '\0' + render(part, "");
  return result;
}

bool snapshot::mentions(std::string_view word) const {
  return input_.prelude.find(word) != npos ||
         std::any_of(files_.begin(), files_.end(),
                     [&](const file& part) { return part.code.find(word) != npos; });
}

bool snapshot::may_use_wide_types() const {
  // Each of these words names such a type, or could build its name.
  const auto signs = {"##",    "aligned", "vector_size", "vector_type", "short16", "half16",
                      "int8",  "int16",   "float8",      "float16",     "long3",   "long4",
                      "long8", "long16",  "double3",     "double4",     "double8", "double16"};
  return !cacheable() ||
         std::any_of(signs.begin(), signs.end(), [this](auto word) { return mentions(word); });
}

std::vector<std::string> snapshot::portable_texts() const {
  if (!cacheable())
    throw failure{errc::invalid_source, "a program for another node must name its headers plainly: "
                                        "not by a macro, __has_include or a compiler option"};
  std::vector<std::string> texts(files_.size());
  for (std::size_t i = 0; i < files_.size(); ++i)
    texts[i < part_count_ ? 0 : i] += render(files_[i], ".");
  return texts;
}

snapshot::layout snapshot::lay_out() const {
  layout result{"#line 1 \"<build options>\"\n" + input_.prelude, input_.flags, nullptr};
  if (computed_includes_ || files_.size() > part_count_)
    result.folder = make_private_folder();
  const auto folder = result.folder ? result.folder->string() : "";
  result.origins.push_back({"<kernel>", 2, "<build options>"});
  for (std::size_t i = 0; i < part_count_; ++i) {
    const auto lines =
        static_cast<std::size_t>(std::count(result.text.begin(), result.text.end(), '\n'));
    result.origins.push_back({"<kernel>", lines + 2, files_[i].name});
    result.text += render(files_[i], folder);
  }
  if (!computed_includes_) {
    for (auto i = part_count_; i < files_.size(); ++i) {
      const auto text = render(files_[i], folder);
      result.origins.push_back({fmt::format("{}/{}.h", folder, i), 2, files_[i].name});
      output_file copy{result.origins.back().compiled_file};
      copy.write(std::as_bytes(std::span{text}));
      copy.commit();
    }
    return result;
  }
  // Links give the real folders names without spaces, and new names defeat the driver's cache.
  std::vector<fs::path> searched;
  searched.reserve(part_count_ + input_.include_dirs.size());
  for (std::size_t i = 0; i < part_count_; ++i)
    searched.push_back(files_[i].folder);
  searched.insert(searched.end(), input_.include_dirs.begin(), input_.include_dirs.end());
  for (std::size_t i = 0; i < searched.size(); ++i) {
    const auto link = fmt::format("{}/{}.d", folder, i);
    fs::create_directory_symlink(fs::current_path() / searched[i], link);
    result.flags += " -I" + link;
    result.aliases.emplace_back(link + '/', (searched[i] / "").string());
  }
  return result;
}

std::string snapshot::layout::with_real_paths(std::string log) const {
  for (auto from = origins.rbegin(); from != origins.rend(); ++from) {
    const auto prefix = from->compiled_file + ':';
    for (auto at = log.find(prefix); at != npos; at = log.find(prefix, at + 1)) {
      std::size_t line = 0;
      const auto* const end = std::from_chars(&log[at + prefix.size()], &log[log.size()], line).ptr;
      if (line < from->first_line)
        continue;
      const auto place = fmt::format("{}:{}", from->name, line - from->first_line + 1);
      log.replace(at, static_cast<std::size_t>(end - &log[at]), place);
      at += place.size() - 1;
    }
  }
  for (const auto& [alias, real] : aliases)
    for (auto at = log.find(alias); at != npos; at = log.find(alias, at + real.size()))
      log.replace(at, alias.size(), real);
  return log;
}

} // namespace compute::detail
