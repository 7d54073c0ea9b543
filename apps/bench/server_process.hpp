#pragma once

#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace compute::bench {

/// The environment before `main`. Some OpenCL loaders cut up their variables as they read them.
inline const auto first_environment = [] {
  std::vector<std::string> entries;
  for (auto** next = environ; *next != nullptr; ++next)
    entries.emplace_back(*next);
  return entries;
}();

/// Returns a list that ends with null, as a new process takes it.
inline std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::transform(texts.begin(), texts.end(), pointers.begin(), [](auto& x) { return x.data(); });
  return pointers;
}

/// A `compute serve` process on loopback, for the benchmark and the tests. The program is the one
/// beside this one. It is killed with this object, or with the thread that made it.
class server_process {
public:
  /// With a `core`, the process runs there alone, and PoCL uses one thread.
  explicit server_process(std::vector<std::string> words, const std::string& port = "0",
                          std::optional<std::size_t> core = std::nullopt) {
    const auto program =
        std::filesystem::read_symlink("/proc/self/exe").replace_filename("compute");
    words.insert(words.begin(), {program.string(), "serve", "--port", port});
    auto settings = first_environment;
    if (core)
      settings.insert(settings.begin(), "POCL_MAX_PTHREAD_COUNT=1");
    const auto environment = pointers_to(settings);
    const auto arguments = pointers_to(words);
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::runtime_error{"cannot create a pipe"};
    id_ = ::fork();
    if (id_ == 0)
      become(arguments, environment, ends[1], core);
    ::close(ends[1]);
    for (char next = 0; ::read(ends[0], &next, 1) == 1 && next != '\n';)
      address += next;
    ::close(ends[0]);
    if (!address.starts_with("listening on 127.0.0.1:")) {
      end(SIGKILL);
      throw std::runtime_error{program.string() + " has not started to serve"};
    }
    address.erase(0, address.rfind(' ') + 1);
  }

  server_process(const server_process&) = delete;
  server_process& operator=(const server_process&) = delete;

  ~server_process() { end(SIGKILL); }

  void suspend() const {
    if (id_ > 0 && ::kill(id_, SIGSTOP) == 0)
      ::waitpid(id_, nullptr, WUNTRACED);
  }

  void resume() const {
    if (id_ > 0)
      ::kill(id_, SIGCONT);
  }

  /// Sends a signal, and returns the status that the process ends with.
  int end(int signal) {
    int status = -1;
    if (id_ > 0 && ::kill(id_, signal) == 0)
      ::waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

  std::string port() const { return address.substr(address.rfind(':') + 1); }

  std::string address;

private:
  [[noreturn]] static void become(const std::vector<char*>& arguments,
                                  const std::vector<char*>& environment, int output,
                                  std::optional<std::size_t> core) {
    if (core) {
      cpu_set_t only{};
      CPU_SET(*core, &only);
      ::sched_setaffinity(0, sizeof only, &only);
    }
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::dup2(output, STDOUT_FILENO);
    ::execve(arguments[0], arguments.data(), environment.data());
    ::_exit(127);
  }

  pid_t id_ = 0;
};

} // namespace compute::bench
