#include "cluster/network/network.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/task_queue.hpp"
#include "cluster/network/io_compat.hpp"
#include "cluster/network/ports.hpp"
#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>
#include <caf/io/basp/version.hpp>
#include <caf/io/broker.hpp>

#include <fmt/core.h>

namespace compute::detail {

namespace basp = caf::io::basp;

/// The receiver of all direct messages. BASP wants one.
constexpr caf::actor_id only_receiver = 1;

class frame_broker;

/// One connection of the broker.
struct socket_line final : connection {
  socket_line(frame_broker& owner, caf::io::connection_handle opened,
              std::shared_ptr<endpoint> talker, bool was_accepted)
      : broker{owner}, handle{opened}, user{std::move(talker)}, accepted{was_accepted} {}

  void write(frame_kind kind, std::span<const std::byte> head,
             std::span<const std::byte> tail) override;

  void write(basp::header next, std::span<const std::byte> head, std::span<const std::byte> tail);

  std::size_t backlog() const override { return unsent; }

  void remind(std::chrono::nanoseconds delay) override;

  void close(const failure& reason) override;

  frame_broker& broker;
  caf::io::connection_handle handle;
  std::shared_ptr<endpoint> user;
  bool accepted;
  /// The header of the frame whose payload is being read.
  std::optional<basp::header> header{};
  std::size_t unsent = 0;
  std::size_t silent_ticks = 0;
  bool has_written = false;
  bool is_greeted = false;
  std::optional<failure> closing{};
};

using line_ptr = std::shared_ptr<socket_line>;

class frame_broker final : public caf::io::broker {
public:
  frame_broker(caf::actor_config& config, std::chrono::nanoseconds timeout,
               std::function<void()> on_tick, std::shared_ptr<std::promise<void>> ended)
      : caf::io::broker{config}, queue{std::make_shared<task_queue>(address())}, timeout_{timeout},
        on_tick_{std::move(on_tick)}, ended_{std::move(ended)} {}

  const char* name() const override { return "compute.network"; }

  caf::behavior make_behavior() override {
    remind(this, tick_time, caf::tick_atom_v);
    return {
        [this](const caf::io::new_data_msg& data) {
          with_line(data.handle, [&](socket_line& line) { on_data(line, data.buf); });
        },
        [this](const caf::io::data_transferred_msg& progress) {
          with_line(progress.handle, [&](socket_line& line) {
            line.unsent -= progress.written;
            line.user->on_writable();
          });
        },
        [this](const caf::io::new_connection_msg& incoming) {
          adopt(incoming.handle, accept ? accept() : nullptr, true);
        },
        [this](const caf::io::connection_closed_msg& closed) {
          queue->run([&] {
            drop(closed.handle, {errc::unreachable, "the connection was closed"});
          });
        },
        [](const caf::io::acceptor_closed_msg&) {},
        [this](signal) { queue->run(); },
        [this](caf::tick_atom) {
          remind(this, tick_time, caf::tick_atom_v);
          tick();
        },
        [this](caf::update_atom) {
          for (const auto& handle : handles())
            with_line(handle, [](socket_line& line) { line.user->on_reminder(); });
        },
    };
  }

  void on_exit() override {
    queue->run();
    queue->close();
    while (!lines_.empty())
      drop(lines_.begin()->first, {errc::shut_down, "the manager has shut down"});
    accept = nullptr;
    on_tick_ = nullptr;
    ended_->set_value();
  }

  void adopt(caf::io::connection_handle handle, std::shared_ptr<endpoint> user, bool accepted) {
    if (!user) {
      close(handle);
      return;
    }
    const auto line = std::make_shared<socket_line>(*this, handle, std::move(user), accepted);
    lines_[handle] = line;
    tune_socket(handle);
    ack_writes(handle, true);
    configure_read(handle, caf::io::receive_policy::exactly(basp::header_size));
    line->user->on_open(*line);
  }

  /// Drops a connection that has asked for it, unless its handle has gone to another since.
  void drop_closing(caf::io::connection_handle handle) {
    if (const auto found = lines_.find(handle); found != lines_.end() && found->second->closing)
      drop(handle, failure{*found->second->closing});
  }

  const std::shared_ptr<task_queue> queue;
  std::function<std::shared_ptr<endpoint>()> accept;
  std::optional<caf::io::accept_handle> port;

private:
  /// Runs `action`, and then what it has posted, without a wake-up in between.
  template <class Action>
  void with_line(caf::io::connection_handle handle, Action action) {
    const auto found = lines_.find(handle);
    if (found == lines_.end() || found->second->closing)
      return;
    const auto line = found->second;
    queue->run([&] {
      try {
        action(*line);
      } catch (...) {
        line->close(current_failure());
      }
    });
  }

  void on_data(socket_line& line, const socket_buffer& data) {
    line.silent_ticks = 0;
    if (const auto header = std::exchange(line.header, std::nullopt)) {
      configure_read(line.handle, caf::io::receive_policy::exactly(basp::header_size));
      line.is_greeted = true;
      line.user->on_frame(is_handshake(*header) ? frame_kind::handshake : frame_kind::message,
                          std::as_bytes(std::span{data}));
      return;
    }
    basp::header next{};
    if (!read_header(system(), data, next) || !basp::valid(next) || !is_expected(line, next))
      throw failure{errc::unreachable, "the peer does not speak libcompute's protocol, or only one "
                                       "side uses TLS"};
    if (is_heartbeat(next))
      return;
    line.header = next;
    configure_read(line.handle, caf::io::receive_policy::exactly(next.payload_len));
  }

  static bool is_expected(const socket_line& line, const basp::header& next) {
    using type = basp::message_type;
    if (is_heartbeat(next))
      return line.is_greeted;
    const auto handshake = line.accepted ? type::client_handshake : type::server_handshake;
    return next.operation == (line.is_greeted ? type::direct_message : handshake) &&
           next.flags == 0 && next.payload_len > 0 && next.payload_len <= max_frame;
  }

  std::vector<caf::io::connection_handle> handles() const {
    std::vector<caf::io::connection_handle> all;
    all.reserve(lines_.size());
    for (const auto& entry : lines_)
      all.push_back(entry.first);
    return all;
  }

  /// Silence is counted in ticks, so that a pause of this process is not held against its peers.
  void tick() {
    for (const auto& handle : handles()) {
      with_line(handle, [this](socket_line& line) {
        if (static_cast<std::int64_t>(++line.silent_ticks) * tick_time > timeout_)
          throw failure{errc::unreachable,
                        fmt::format("it has not answered for {:g} s",
                                    std::chrono::duration<double>{timeout_}.count())};
        if (!line.has_written && line.is_greeted && line.unsent == 0)
          line.write({basp::message_type::heartbeat, 0, 0, 0, 0, 0}, {}, {});
        line.has_written = false;
        line.user->on_tick();
      });
    }
    if (on_tick_)
      on_tick_();
  }

  void drop(caf::io::connection_handle handle, const failure& reason) {
    const auto entry = lines_.extract(handle);
    if (!entry)
      return;
    auto& line = *entry.mapped();
    if (!line.closing)
      line.closing = reason;
    sever(handle);
    close(handle);
    line.user->on_closed(*line.closing);
  }

  std::chrono::nanoseconds timeout_;
  std::function<void()> on_tick_;
  std::shared_ptr<std::promise<void>> ended_;
  std::unordered_map<caf::io::connection_handle, line_ptr> lines_;
};

void socket_line::write(frame_kind kind, std::span<const std::byte> head,
                        std::span<const std::byte> tail) {
  using type = basp::message_type;
  const auto size = static_cast<std::uint32_t>(head.size() + tail.size());
  if (kind == frame_kind::message)
    write({type::direct_message, 0, size, 0, 0, only_receiver}, head, tail);
  else if (accepted)
    write({type::server_handshake, 0, size, basp::version, 0, 0}, head, tail);
  else
    write({type::client_handshake, 0, size, 0, 0, 0}, head, tail);
}

void socket_line::write(basp::header next, std::span<const std::byte> head,
                        std::span<const std::byte> tail) {
  if (closing)
    return;
  auto& buffer = broker.wr_buf(handle);
  write_header(broker.system(), buffer, next);
  for (const auto part : {head, tail}) {
    const auto* const first = reinterpret_cast<const socket_buffer::value_type*>(part.data());
    buffer.insert(buffer.end(), first, first + part.size());
  }
  unsent += basp::header_size + next.payload_len;
  has_written = true;
  broker.flush(handle);
}

void socket_line::remind(std::chrono::nanoseconds delay) {
  detail::remind(&broker, delay, caf::update_atom_v);
}

void socket_line::close(const failure& reason) {
  if (closing)
    return;
  closing = reason;
  broker.queue->post([&owner = broker, closed = handle] { owner.drop_closing(closed); });
}

struct network::state {
  caf::actor_system& system;
  std::chrono::nanoseconds timeout;
  std::future<void> ended{};
  std::shared_ptr<task_queue> queue{};
  /// Only the queue's tasks use it. A handle would outlive the actor system with the last buffer.
  frame_broker* broker = nullptr;
};

network::network(manager_core& core, std::chrono::nanoseconds timeout,
                 std::function<void()> on_tick)
    : state_{std::make_shared<state>(state{core.system(), timeout})} {
  core.spawn([&](caf::actor_system& system) {
    if (!system.has_middleman())
      throw failure{errc::not_set_up,
                    "call compute::setup_cluster(config) before the actor system is created"};
    const auto ended = std::make_shared<std::promise<void>>();
    state_->ended = ended->get_future();
    caf::actor_config config{&system.middleman().backend()};
    // Its reminders keep it alive.
    auto handle = system.spawn_class<frame_broker, caf::no_spawn_options>(
        config, timeout, std::move(on_tick), ended);
    state_->broker = caf::actor_cast<frame_broker*>(handle);
    state_->queue = state_->broker->queue;
    return handle;
  });
}

network::~network() {
  state_->queue->post([broker = state_->broker] { broker->quit(); });
  state_->ended.wait();
}

const std::shared_ptr<task_queue>& network::queue() const noexcept {
  return state_->queue;
}

host_and_port network::listen(const host_and_port& address,
                              std::function<std::shared_ptr<endpoint>()> accept) {
  auto opened = address;
  state_->queue->post([broker = state_->broker, doorman = open_port(state_->system, opened),
                       accept = std::move(accept)] {
    broker->accept = accept;
    broker->port = doorman->hdl();
    broker->add_doorman(doorman);
  });
  return opened;
}

void network::stop_listening() {
  state_->queue->post([broker = state_->broker] {
    if (const auto port = std::exchange(broker->port, std::nullopt))
      broker->close(*port);
  });
}

void network::dial(const host_and_port& address, std::shared_ptr<endpoint> user) {
  state_->queue->post([broker = state_->broker, user = std::move(user),
                       scribe = open_connection(state_->system, address, state_->timeout)] {
    const auto handle = scribe->hdl();
    broker->add_scribe(scribe);
    broker->adopt(handle, user, false);
  });
}

} // namespace compute::detail
