// A process that is killed while it writes a file leaves the old file or the new one.

#include "support/fixture.hpp"

#include "programs/disk_cache.hpp"

#include <csignal>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace test {
namespace {

/// Runs `write` in a child, which a signal ends on the spot when a file would grow past `bytes`.
/// Tells whether that happened.
bool is_killed_at(std::size_t bytes, const std::function<void()>& write) {
  const auto child = ::fork();
  if (child == 0) {
    const rlimit most{bytes, bytes};
    const rlimit no_core{0, 0};
    std::signal(SIGXFSZ, SIG_DFL);
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::setrlimit(RLIMIT_FSIZE, &most);
    write();
    ::_exit(0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ;
}

TEST_CASE("a killed writer leaves the old cache entry, and a whole one the new") {
  const temporary_folder folder;
  const detail::disk_cache cache{folder.path, 1 << 20};
  const auto entry_of = [](unsigned char fill) {
    return detail::cache_entry{std::string(32, 'a'), "", "", "", {}, std::vector(10'000, fill)};
  };
  const auto old_entry = entry_of(1);
  const auto new_entry = entry_of(2);
  cache.store(old_entry);
  const auto size = cache.files().at(0).bytes;
  for (const std::size_t bytes : {0UL, 1UL, 4096UL, size - 1, size}) {
    CHECK(is_killed_at(bytes, [&] { cache.store(new_entry); }) == (bytes < size));
    CHECK(cache.load(old_entry.key).value().binary ==
          (bytes < size ? old_entry : new_entry).binary);
  }
}

} // namespace
} // namespace test
