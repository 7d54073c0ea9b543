#include "cluster/client/link.hpp"

#include "actors/manager/manager_core.hpp"
#include "cluster/wire/orders.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace compute::detail {

namespace {

constexpr std::size_t ticks_between_dials = 4;

std::chrono::nanoseconds node_timeout(const manager_core& core) {
  const caf::timespan usual = std::chrono::seconds{10};
  return std::max<caf::timespan>(caf::get_or(core.system().config(), "compute.node-timeout", usual),
                                 4 * tick_time);
}

/// Returns a pool of ordinary memory: the client need not have a device.
std::shared_ptr<memory_pool> result_pool(const manager_core& core) {
  const auto& totals = core.shared_totals();
  return std::make_shared<memory_pool>(
      [](const block_kind& kind) { return heap_block(kind.bytes); },
      memory_pool::limits{SIZE_MAX, core.options().pool_size / 4, SIZE_MAX},
      std::shared_ptr<counter>{totals, &totals->host_bytes_in_use},
      std::shared_ptr<counter>{totals, &totals->host_bytes_idle});
}

} // namespace

/// An actor that a server keeps for this client.
struct node_actor {
  node_actor(std::shared_ptr<client_session> holder, actor_forms types)
      : session{std::move(holder)}, number{session->new_number()}, forms{std::move(types)} {}

  node_actor(const node_actor&) = delete;
  node_actor& operator=(const node_actor&) = delete;

  ~node_actor() { session->release(number); }

  std::shared_ptr<client_session> session;
  std::uint64_t number;
  actor_forms forms;
  wire::spawned facts{};
};

/// Runs requests on another node.
class remote_executor final : public executor {
public:
  remote_executor(std::string address, wire::spawn_order order, const wire::spawn_hints& hints,
                  actor_forms forms, std::vector<operand> fixed, bool is_published)
      : order_{std::move(order)}, hints_{hints}, forms_{std::move(forms)}, fixed_{std::move(fixed)},
        is_published_{is_published}, address_{std::move(address)} {}

  /// Spawns the actor on the server, unless that has been done. Blocks and throws.
  void bind(link& way) {
    try {
      const auto session = way.session();
      if (const auto known = actor(); known && known->session == session)
        return;
      const auto spawned = std::make_shared<node_actor>(session, forms_);
      auto next = std::make_shared<exchange>(wire::verb::spawn, spawned->number);
      next->message.body = body_for(*session);
      spawned->facts = wire::decode<wire::spawned>(session->ask(std::move(next)));
      if (spawned->facts.uses.size() != forms_.inputs.size() + fixed_.size())
        wire::malformed("the actor has other inputs");
      const std::lock_guard lock{mutex_};
      actor_ = spawned;
      obstacle_.reset();
    } catch (const failure& cause) {
      const std::lock_guard lock{mutex_};
      obstacle_ = cause;
      throw;
    }
  }

  std::weak_ptr<job> submit(submission next) override {
    auto subject = actor();
    if (!subject || !subject->session->is_up()) {
      const std::lock_guard lock{mutex_};
      throw failure{errc::unreachable, obstacle().what()};
    }
    auto& inputs = next.values.inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      if (forms_.inputs[i].where.resident)
        owner_of(inputs[i].resident);
    inputs.insert(inputs.end(), fixed_.begin(), fixed_.end());
    auto& session = *subject->session;
    auto request = std::make_shared<exchange>(wire::verb::call, subject->number);
    request->results = subject->forms.results;
    request->into = std::move(next.into);
    request->call = {std::move(next.values.computed)};
    request->ticket = std::move(next.values.ticket);
    // The server reaches a published actor by message, and so knows no order until it answers.
    request->passes_late = is_published_;
    std::optional<mover> moves;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      session.add_value(*request, std::move(inputs[i]), subject->facts.uses[i],
                        subject->facts.device, moves);
    request->owner = subject;
    request->tell = std::move(next.tell);
    session.start(std::move(request));
    return {};
  }

  bool is_available() const override {
    const auto subject = actor();
    return subject && subject->session->is_up();
  }

  void check_available() const override {
    if (is_available())
      return;
    const std::lock_guard lock{mutex_};
    throw obstacle();
  }

  location place() const override {
    const auto subject = actor();
    return subject ? location{nullptr, subject->session, subject->facts.device} : location{};
  }

private:
  /// A server that comes back may be of another release, so each connection gets its own body.
  wire::bytes body_for(const client_session& session) const {
    try {
      return wire::encode_spawn(order_, session.version(), hints_);
    } catch (const failure& cause) {
      throw session.at_node(cause);
    }
  }

  /// Returns why it is not available. Needs the lock.
  failure obstacle() const {
    return obstacle_.value_or(
        failure{errc::unreachable, "node " + address_ + ": it is not connected"});
  }

  std::shared_ptr<const node_actor> actor() const {
    const std::lock_guard lock{mutex_};
    return actor_;
  }

  const wire::spawn_order order_;
  const wire::spawn_hints hints_;
  const actor_forms forms_;
  const std::vector<operand> fixed_;
  const bool is_published_;
  const std::string address_;
  mutable std::mutex mutex_;
  std::shared_ptr<const node_actor> actor_;
  std::optional<failure> obstacle_;
};

std::shared_ptr<link> link::to(manager_core& core, const std::string& address) {
  const auto where = parse_address(address);
  const auto key = "node " + to_string(where);
  auto known = std::static_pointer_cast<link>(core.attach(key));
  if (!known) {
    // One that cannot connect is not kept.
    auto fresh = std::make_shared<link>(core, where);
    fresh->session();
    known = std::static_pointer_cast<link>(core.attach(key, [&](auto) { return fresh; }));
  }
  known->session();
  return known;
}

link::link(manager_core& core, host_and_port where)
    : name{to_string(where)}, where_{std::move(where)}, timeout_{node_timeout(core)},
      pool_{result_pool(core)} {
  network_.emplace(core, timeout_, [this] { on_tick(); });
}

std::shared_ptr<client_session> link::session() {
  const auto current = [this] {
    const std::lock_guard lock{mutex_};
    if (stopped_)
      throw failure{errc::shut_down, "the manager has shut down"};
    return session_ && !session_->is_closed() ? session_ : nullptr;
  };
  if (auto open = current())
    return open;
  const std::lock_guard dialing{dial_mutex_};
  if (auto open = current())
    return open;
  auto fresh = std::make_shared<client_session>(name, network_->queue(), allocator_, pool_);
  try {
    network_->dial(where_, fresh);
    auto heard = fresh->await_welcome(2 * timeout_);
    const std::lock_guard lock{mutex_};
    facts_ = std::move(heard);
    session_ = fresh;
    if (stopped_)
      fresh->wind_down();
  } catch (...) {
    throw current_failure(errc::unreachable).within("node " + name);
  }
  return fresh;
}

wire::welcome link::facts() const {
  const std::lock_guard lock{mutex_};
  return facts_;
}

std::shared_ptr<executor> link::spawn(wire::spawn_order order, const wire::spawn_hints& hints,
                                      const actor_forms& forms, std::vector<operand> fixed,
                                      bool is_published) {
  auto made = std::make_shared<remote_executor>(name, std::move(order), hints, forms,
                                                std::move(fixed), is_published);
  try {
    made->bind(*this);
  } catch (const failure& cause) {
    if (cause.code() != errc::unreachable)
      throw;
  }
  const std::lock_guard lock{mutex_};
  std::erase_if(executors_, [](const auto& other) { return other.expired(); });
  executors_.push_back(made);
  if (!made->is_available())
    joined_.reset();
  return made;
}

void link::on_tick() {
  const std::lock_guard lock{mutex_};
  if (++ticks_ % ticks_between_dials != 0 || rejoining_ || stopped_)
    return;
  std::erase_if(executors_, [](const auto& other) { return other.expired(); });
  if (executors_.empty() || (!session_->is_closed() && joined_.lock() == session_))
    return;
  rejoining_ = true;
  rejoiner_.post([this] { rejoin(); });
}

void link::rejoin() {
  std::unique_lock lock{mutex_, std::defer_lock};
  if (const auto opened = attempt([this] { return session(); })) {
    lock.lock();
    joined_ = *opened;
    const auto waiting = executors_;
    lock.unlock();
    // One that the server now refuses stays away, and its requests say why.
    for (const auto& next : waiting)
      if (const auto alive = next.lock())
        static_cast<void>(attempt([&] { alive->bind(*this); }));
  }
  lock.lock();
  rejoining_ = false;
}

void link::refuse_more() {
  const std::lock_guard lock{mutex_};
  stopped_ = true;
  if (session_)
    session_->wind_down();
}

void link::close() {
  refuse_more();
  rejoiner_.stop();
  const std::lock_guard dialing{dial_mutex_};
  if (session_)
    session_->await_close();
  network_.reset();
  allocator_.stop();
  pool_->close();
}

} // namespace compute::detail
