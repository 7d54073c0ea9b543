#include "compute/actors/recording_state.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/replay/command_planner.hpp"
#include "actors/shapes.hpp"
#include "engine/engine.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

template <class Change>
auto change_state(recording_state& subject, Change apply) {
  return attempt([&] {
    if (subject.finished)
      throw failure{errc::invalid_argument, "recording: it is finished, and cannot be changed"};
    try {
      return apply();
    } catch (const failure& cause) {
      if (!subject.error)
        subject.error = cause.within("recording");
      throw cause.within("recording");
    }
  });
}

void use_device(recording_state& subject, const std::shared_ptr<engine>& device, const char* what) {
  if (!device)
    throw failure{errc::invalid_argument, fmt::format("{} is empty, or not on this machine", what)};
  if (subject.device && subject.device != device)
    throw failure{errc::invalid_argument,
                  fmt::format("{} is of another device or manager ('{}', not '{}')", what,
                              device->info().name, subject.device->info().name)};
  subject.device = device;
}

void try_out(const recorded_command& command, const std::shared_ptr<engine>& device) {
  const command_planner trial{command};
  if (job_plan discarded{device}; !takes_inputs(command))
    trial.plan(discarded, {}, {});
}

} // namespace

void recording_state::resolve_calls(manager_core& core) {
  for (auto& next : commands) {
    if (next.is != recorded_command::kind::call)
      continue;
    const auto parts = next.callee ? core.parts_of(next.callee.address()) : actor_parts{};
    auto found = parts.behavior;
    if (!found || !found->built_in)
      throw failure{errc::invalid_argument,
                    "a call takes a built-in actor or a transform that runs on one device of this "
                    "manager, and has not ended"};
    next.behavior = found->owner->lost() ? found->renewed(core) : std::move(found);
    if (parts.typed && parts.typed->is_plain())
      next.shapes = parts.typed->shapes;
    next.callee = nullptr;
    use_device(*this, next.behavior->owner, "the actor of a call");
  }
}

void recording_state::check(const recorded_operand& given) {
  if (given.input && given.owner.lock().get() != this)
    throw failure{errc::invalid_argument, "a port is of another recording or a pipeline"};
  const auto& captured = given.captured;
  if (given.input || !captured.request.resident)
    return;
  use_device(*this, owner_of(captured.value.resident), "a captured buffer or image");
  if (const auto& axes = captured.value.axes)
    check_axes(*axes, captured.value.bytes() / captured.type.size);
}

caf::expected<std::size_t> recording_state::add(recorded_command next) {
  return change_state(*this, [&] {
    if (const auto& built = access::state(next.code); next.is == recorded_command::kind::launch)
      use_device(*this, built ? built->owner : nullptr, "the program");
    for (const auto& given : next.operands)
      check(given);
    if (next.is != recorded_command::kind::call)
      try_out(next, device);
    commands.push_back(std::move(next));
    return commands.size() - 1;
  });
}

caf::expected<void> recording_state::order(std::size_t later, std::size_t earlier, bool are_ours) {
  return change_state(*this, [&] {
    if (!are_ours)
      throw failure{errc::invalid_argument, "a command is of another recording"};
    commands[later].after.push_back(earlier);
  });
}

caf::expected<void> recording_state::repeat(std::uint64_t count,
                                            std::optional<device_memory> until) {
  return change_state(*this, [&] {
    if (until && !until->root)
      throw failure{errc::invalid_argument, "the flag must be a buffer of one element"};
    if (until)
      use_device(*this, owner_of(*until), "the flag");
    rounds = count;
    flag = std::move(until);
  });
}

std::vector<const recorded_command*> recording_state::sorted() const {
  enum class mark : std::uint8_t { unseen, open, placed };
  std::vector<mark> marks(commands.size());
  std::vector<const recorded_command*> result;
  // Each entry is a command, and how many of its dependencies have been looked at.
  std::vector<std::pair<std::size_t, std::size_t>> path;
  const auto visit = [&](std::size_t index) {
    if (marks[index] == mark::open)
      throw failure{errc::invalid_argument,
                    fmt::format("the dependencies of commands {} and {} form a cycle", index + 1,
                                path.back().first + 1)};
    if (marks[index] == mark::unseen) {
      marks[index] = mark::open;
      path.emplace_back(index, 0);
    }
  };
  for (std::size_t start = 0; start < commands.size(); ++start) {
    for (visit(start); !path.empty();) {
      auto& [index, seen] = path.back();
      if (seen < commands[index].after.size()) {
        visit(commands[index].after[seen++]);
      } else {
        marks[index] = mark::placed;
        result.push_back(&commands[index]);
        path.pop_back();
      }
    }
  }
  return result;
}

} // namespace compute::detail
