#pragma once

#include "compute/runtime/program.hpp"
#include "programs/compiler_input.hpp"

#include <filesystem>
#include <map>
#include <optional>

namespace compute::detail {

/// Returns a new folder that a driver can take in an option. It is removed with the last pointer.
std::shared_ptr<const std::filesystem::path> make_private_folder();

/// A program's text and every header that it could include, as they were at one moment.
///
/// The compiler reads private copies of the headers, so the cache key and the build cannot
/// disagree. Conditions and guards are left to its preprocessor, and `#line` keeps the user's
/// names in its messages. If an include's name is a macro, we cannot follow it: the compiler then
/// searches the real folders, and the program is not cached.
class snapshot {
public:
  snapshot(const source& code, compiler_input input);

  bool cacheable() const noexcept { return !computed_includes_ && !input_.reads_other_files; }

  /// Returns all that the build depends on, apart from the device.
  std::string fingerprint() const;

  /// Returns the name of the first file, or `<source>`.
  const std::string& name() const { return files_.front().name; }

  /// Tells whether the text has `word`, outside comments.
  bool mentions(std::string_view word) const;

  /// Tells whether the text could name a type that is aligned to more than 16 bytes.
  bool may_use_wide_types() const;

  /// Returns the program's text and then its headers, of which number i is included as `./i.h`.
  /// Throws if not all headers are known.
  std::vector<std::string> portable_texts() const;

  /// The compiler's input. It owns the folder with the headers.
  struct layout {
    std::string text;
    std::string flags;
    std::shared_ptr<const std::filesystem::path> folder;
    /// The names under which the compiler sees the user's folders.
    std::vector<std::pair<std::string, std::string>> aliases{};

    /// Where one of the user's files starts in what the compiler reads, in rising order.
    struct origin {
      std::string compiled_file;
      std::size_t first_line;
      std::string name;
    };

    /// For NVIDIA's compiler, whose messages ignore `#line`.
    std::vector<origin> origins{};

    std::string with_real_paths(std::string log) const;
  };

  layout lay_out() const;

private:
  struct include {
    std::size_t start;
    std::size_t length;
    std::size_t file;
  };

  struct file {
    std::string name;
    std::filesystem::path folder;
    std::string text;
    std::string code{}; // The text without comments.
    std::vector<include> includes{};
  };

  void scan(std::size_t index);
  std::optional<std::size_t> find_header(const std::string& name,
                                         const std::filesystem::path& beside, bool beside_first);
  std::string render(const file& part, const std::string& folder) const;

  compiler_input input_;
  std::vector<file> files_; // The program's own parts, then the headers.
  std::size_t part_count_;
  std::map<std::filesystem::path, std::size_t> headers_;
  bool computed_includes_ = false;
};

} // namespace compute::detail
