#include "compute/cluster/publish.hpp"

#include "actors/shapes.hpp"
#include "actors/task_queue.hpp"
#include "cluster/server/server_core.hpp"
#include "compute/actors/caller.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>

#include <set>

namespace compute::detail {

namespace {

/// Runs the tasks of a queue, which send requests in its name.
class messenger final : public caller {
public:
  explicit messenger(caf::actor_config& config)
      : caller{config}, queue{std::make_shared<task_queue>(address())} {}

  const char* name() const override { return "compute.publisher"; }

  caf::behavior make_behavior() override {
    return {[this](signal) { queue->run(); }};
  }

  void on_exit() override { queue->close(); }

  const std::shared_ptr<task_queue> queue;
  /// The numbers of the requests that have no answer yet, and the next one.
  std::set<std::uint64_t> unanswered;
  std::uint64_t next_number = 0;
};

/// Tells of an answer. The request ends when its resident results are there.
void report_reply(const std::function<void(report)>& tell, std::span<const value_form> forms,
                  caf::expected<std::vector<operand>> reply, bool has_overtaken) {
  if (!reply) {
    // An error that has not waited for earlier answers here should not wait at the client either.
    tell((has_overtaken ? refused_with : failed_with)(to_failure(reply.error())));
    return;
  }
  std::shared_ptr<completion> done;
  for (std::size_t i = 0; i < forms.size(); ++i) {
    const auto& memory = (*reply)[i].resident;
    if (forms[i].where.resident && !memory.root) {
      tell(failed_with({errc::invalid_argument, "the actor has answered with a null handle"}));
      return;
    }
    if (const auto& axes = (*reply)[i].axes) {
      const auto length = (*reply)[i].bytes() / forms[i].type.size;
      if (const auto fits = attempt([&] { check_axes(*axes, length); }); !fits) {
        tell(failed_with(to_failure(fits.error()).within("the actor's answer")));
        return;
      }
    }
    if (memory.root && !done)
      done = ready(memory);
  }
  tell({.answers = true, .ends = !done, .outputs = std::move(*reply)});
  if (done)
    done->listen([done, tell] {
      const auto outcome = done->take();
      tell({.ends = true,
            .error = outcome ? std::nullopt : std::optional{to_failure(outcome.error())}});
    });
}

class message_executor final : public executor {
public:
  message_executor(manager_core& core, offered_actor what)
      : actor_{std::make_shared<const offered_actor>(std::move(what))},
        sender_{core.spawn([](caf::actor_system& system) { return system.spawn<messenger>(); })} {}

  std::weak_ptr<job> submit(submission next) override {
    const auto is_gated = [](const operand& x) {
      return x.resident.root && waits_for_gate(x.resident.root);
    };
    if (std::any_of(next.values.inputs.begin(), next.values.inputs.end(), is_gated))
      next.tell({.gated = true});
    auto* const self = caf::actor_cast<messenger*>(sender_);
    self->queue->post([self, subject = actor_, next = std::move(next)]() mutable {
      const auto number = self->next_number++;
      self->unanswered.insert(number);
      subject->call(self, next.values,
                    [self, number, subject, tell = std::move(next.tell)](auto reply) {
                      const bool has_overtaken = *self->unanswered.begin() < number;
                      self->unanswered.erase(number);
                      report_reply(tell, subject->forms.results, std::move(reply), has_overtaken);
                    });
    });
    return {};
  }

  location place() const override { return {}; }

private:
  std::shared_ptr<const offered_actor> actor_;
  caf::actor sender_;
};

void add_to(catalog& offered, const std::string& name, offered_actor what) {
  if (!what.handle)
    throw failure{errc::invalid_argument, "the actor's handle is null"};
  served_actor served{nullptr, what.forms};
  // Nothing tells which buffers the actor changes.
  served.facts.uses.assign(what.forms.inputs.size(), usage::write);
  if (const auto behavior = offered.core->parts_of(what.handle.address()).behavior)
    served.facts.device = behavior->owner->info().index;
  served.runs = std::make_shared<message_executor>(*offered.core, std::move(what));
  offered.add_actor(name, std::move(served));
}

} // namespace

caf::expected<std::shared_ptr<server_core>> start_server(const std::shared_ptr<manager_core>& core,
                                                         offered_actor what,
                                                         const server_options& options) {
  return attempt([&] {
    auto started = std::make_shared<server_core>(core, catalog::scope::published, options);
    add_to(started->offered(), "", std::move(what));
    started->listen();
    return started;
  });
}

caf::expected<void> add_actor(server_core& to, const std::string& name, offered_actor what) {
  return attempt([&] { add_to(to.offered(), name, std::move(what)); });
}

std::string address_of(const server_core& running) {
  return running.address();
}

} // namespace compute::detail
