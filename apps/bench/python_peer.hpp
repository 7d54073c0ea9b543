#pragma once

#include "bench.hpp"
#include "server_process.hpp"

#include <fmt/core.h>

#include <spawn.h>
#include <sys/socket.h>

#include <sstream>

namespace compute::bench {

/// A process that runs peers/arrays.py. `COMPUTE_PYTHON` names its interpreter.
class python_peer {
public:
  explicit python_peer(bool on_gpu) {
    const auto* const chosen = std::getenv("COMPUTE_PYTHON");
    std::vector<std::string> words{chosen != nullptr ? chosen : "python3", "-c",
#include "arrays.py.inc"
                                   , on_gpu ? "gpu" : "cpu"};
    std::array<int, 2> ends{};
    require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0,
            "cannot create a socket pair");
    line_ = ends[0];
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (const auto stream : {STDIN_FILENO, STDOUT_FILENO})
      ::posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
    if (::posix_spawnp(&id_, words[0].c_str(), &actions, nullptr, pointers_to(words).data(),
                       environ) != 0)
      id_ = 0;
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    std::istringstream names{read_line()};
    for (std::string name; std::getline(names, name, '\t');)
      ways_.push_back(name);
  }

  python_peer(const python_peer&) = delete;
  python_peer& operator=(const python_peer&) = delete;

  ~python_peer() {
    ::close(line_);
    if (id_ > 0)
      ::waitpid(id_, nullptr, 0);
  }

  /// Returns one for each of its ways, and none if the library is not installed.
  std::vector<baseline> baselines(const run& on, const std::string& work, const auto& size,
                                  double target) const {
    std::vector<baseline> all;
    for (std::size_t way = 0; way < ways_.size(); ++way) {
      const auto time = [=, this](std::size_t count) {
        const auto order = fmt::format("{} {} {} {}\n", work, way, count, size);
        ::send(line_, order.data(), order.size(), MSG_NOSIGNAL);
        const auto seconds = read_line();
        require(!seconds.empty(), ways_[way] + " has failed");
        return std::stod(seconds);
      };
      all.push_back({ways_[way], undisturbed(on, time), target});
    }
    return all;
  }

  /// Says so on standard error if it is not.
  bool is_installed(const run& on, std::string_view rows) const {
    if (ways_.empty())
      fmt::print(stderr, "{}: {} is not installed for COMPUTE_PYTHON\n", rows,
                 on.on_gpu() ? "PyTorch" : "NumPy");
    return !ways_.empty();
  }

private:
  std::string read_line() const {
    std::string text;
    for (char next = 0; ::read(line_, &next, 1) == 1 && next != '\n';)
      text += next;
    return text;
  }

  int line_ = -1;
  pid_t id_ = 0;
  std::vector<std::string> ways_;
};

} // namespace compute::bench
