#include "check/child_process.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <system_error>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace compute::cli {

namespace {

constexpr off_t most_collected_bytes = 1 << 20;

/// Returns the end of a file.
std::string collected(int file) {
  const auto size = ::lseek(file, 0, SEEK_END);
  std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, most_collected_bytes)),
                   '\0');
  const auto got = ::pread(file, text.data(), text.size(), size - std::ssize(text));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return text;
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

} // namespace

child_process::child_process(std::vector<std::string> words, clock::duration time)
    : time_{time}, output_{::memfd_create("output", MFD_CLOEXEC)}, errors_{::memfd_create(
                                                                       "errors", MFD_CLOEXEC)} {
  words.insert(words.begin(), "compute");
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words)
    pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, errors_, STDERR_FILENO);
  const auto error = output_ < 0 || errors_ < 0 ? errno
                                                : ::posix_spawn(&id_, "/proc/self/exe", &actions,
                                                                nullptr, pointers.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    ::close(output_);
    ::close(errors_);
    throw std::system_error{error, std::generic_category(), "cannot start a process"};
  }
}

child_process::~child_process() {
  // A process that is stuck in its driver may never end, so nothing waits for it.
  if (id_ > 0)
    ::kill(id_, SIGKILL);
  ::close(output_);
  ::close(errors_);
}

std::optional<child_process::ending> child_process::poll() {
  int status = 0;
  std::optional<std::string> accident;
  if (::waitpid(id_, &status, WNOHANG) != 0) {
    id_ = 0;
    if (WIFSIGNALED(status))
      accident = ::strsignal(WTERMSIG(status));
  } else if (clock::now() - start_ >= time_) {
    accident = fmt::format("no answer in {:.0f} s", std::chrono::duration<double>{time_}.count());
  } else {
    return std::nullopt;
  }
  return ending{collected(output_), std::move(accident), last_line(collected(errors_))};
}

} // namespace compute::cli
