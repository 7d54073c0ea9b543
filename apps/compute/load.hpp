#pragma once

#include "command.hpp"
#include "waiting_clients.hpp"

#include "actors/pipeline/operand_adapter.hpp"
#include "compute/actors/spawn_arguments.hpp"

/// What `run` and `eval` share to put their actor under load.
namespace compute::cli {

/// The options `--clients`, `--seconds` and `--json`.
struct load_options {
  void declare(arguments& line);

  bool wanted() const noexcept { return clients || seconds; }

  /// Throws a `usage_error` for a wrong value or combination.
  void check() const;

  /// Lets an actor take this request from all clients at once, with nothing left to compile.
  void prepare(detail::actor_options& actor, const std::vector<detail::operand>& request) const;

  std::optional<std::size_t> clients;
  std::optional<double> seconds;
  bool as_json = false;
};

/// Returns a copy in the manager's host memory, which many requests can read at once.
detail::operand shared_input(host& on, std::span<const std::byte> bytes);

/// Has the clients send `request` to an actor with an `operand_adapter`, and keeps what they have
/// seen.
class load_run {
public:
  load_run(host& on, const load_options& options, const caf::actor& receiver,
           const std::vector<detail::operand>& request);

  const std::vector<detail::operand>& last_answer() const noexcept { return last_answer_; }

  /// Prints the figures. They go to standard error if `answer_is_printed`.
  void report(bool answer_is_printed) const;

private:
  load_options options_;
  std::string device_;
  load::outcome seen_;
  std::uint64_t launches_ = 0;
  std::vector<detail::operand> last_answer_;
};

} // namespace compute::cli
