#pragma once

#include "programs/built_program.hpp"
#include "programs/disk_cache.hpp"
#include "programs/snapshot.hpp"
#include "support/counters.hpp"
#include "support/settings.hpp"

#include <condition_variable>
#include <future>
#include <mutex>

namespace compute::detail {

/// An opened device to build for. Its programs keep `owner` alive.
struct build_site {
  std::shared_ptr<engine> owner;
  const driver::context& context;
  counters& totals;
  /// Whether the program is the library's own. All of its kernels are then likely to run.
  bool is_built_in = false;
};

/// Builds programs, and remembers them in memory and on disk. Any thread may use it, and waits.
class program_cache {
public:
  using program_ptr = std::shared_ptr<const built_program>;

  /// At most `compilers` programs are compiled at once. Those that are in a cache wait for none.
  program_cache(const settings& options, std::size_t compilers)
      : disk_{options.cache_dir, options.cache_size}, free_compilers_{compilers} {}

  /// Returns the program. Callers that ask for the same one at once share one build.
  program_ptr build(const build_site& site, const source& code, const build_options& options);

  program_ptr build(const build_site& site, const std::shared_ptr<const snapshot>& text);

  void clear();

private:
  static constexpr std::size_t max_programs = 256;

  struct known_program {
    std::shared_future<program_ptr> result;
    std::uint64_t last_used;
  };

  /// Holds one of the compilers.
  class compiler_turn;

  /// `key` is empty for a program that cannot be cached.
  program_ptr load_or_compile(const build_site& site, const std::shared_ptr<const snapshot>& text,
                              const std::string& key);

  disk_cache disk_;
  std::mutex mutex_;
  std::map<std::pair<const engine*, std::string>, known_program> programs_;
  std::uint64_t clock_ = 0;
  std::size_t free_compilers_;
  std::condition_variable compiler_freed_;
};

} // namespace compute::detail
