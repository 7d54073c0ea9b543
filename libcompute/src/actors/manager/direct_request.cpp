#include "actors/manager/direct_request.hpp"

#include "actors/submit.hpp"
#include "engine/engine.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

namespace {

class direct_planner final : public planner {
public:
  direct_planner(const std::shared_ptr<engine>& device, const char* name,
                 const direct_plan& add_steps)
      : planner{device, name, device->direct_book()}, add_steps_{add_steps} {}

  std::vector<output> plan(request_values&, job_plan& plan) const override {
    output result;
    add_steps_(plan, result);
    return result.slot ? std::vector{std::move(result)} : std::vector<output>{};
  }

private:
  const direct_plan& add_steps_;
};

} // namespace

void submit_direct(const std::shared_ptr<engine>& device, const char* label,
                   const direct_plan& plan, std::shared_ptr<completion> done,
                   const payer_lookup& payer) {
  const direct_planner behavior{device, label, plan};
  auto& owner = *behavior.owner;
  // A GPU does not need the core of a thread that waits for it.
  if (done && owner.info().type != device_type::cpu) {
    done->patience = 4 * owner.options().poll_time;
    done->help = [weak = std::weak_ptr{behavior.owner}](completion& own) {
      if (const auto alive = weak.lock())
        alive->poll_while_alone([&own] { return own.is_set(); });
    };
  }

  auto tell = [label, done = std::move(done)](report news) {
    if (done && news.error)
      done->set(to_error(news.error->within(label)));
    else if (done)
      done->set(news.outputs.empty() ? std::any{} : std::any{std::move(news.outputs.front())});
  };
  const terms usual{payer ? payer(device) : nullptr};
  submit(behavior,
         {.values = {}, .tell = std::move(tell), .load = owner.direct_load(), .on = &usual});
  owner.flush();
}

void submit_direct(const device_memory& memory, const char* label, const direct_plan& plan,
                   std::shared_ptr<completion> done) {
  const auto device = home_of(memory).device;
  if (!device)
    throw failure{errc::unsupported, std::string{label} + ": the memory is on another node"};
  submit_direct(device, label, plan, std::move(done), memory.root->payer);
}

} // namespace compute::detail
