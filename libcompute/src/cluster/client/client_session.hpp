#pragma once

#include "actors/manager/placement.hpp"
#include "cluster/client/holds.hpp"
#include "cluster/group/executor.hpp"
#include "cluster/network/channel.hpp"
#include "engine/load_gauge.hpp"

#include <future>
#include <unordered_map>

namespace compute::detail {

class client_session;
struct exchange;

/// A buffer or image that a server keeps for this client.
class node_buffer final : public remote_memory, public std::enable_shared_from_this<node_buffer> {
public:
  node_buffer(const std::shared_ptr<client_session>& holder, std::uint64_t id,
              const block_kind& contents);

  ~node_buffer() override;

  bool is_lost() const noexcept override;

  bool waits_for_gate() override;

  void download(contents_sink to) override;

  /// Notes that it will never have contents.
  void spoil(const failure& cause);

  client_session& session;
  const std::uint64_t number;
  const block_kind kind;

  /// What its last writer waits for, and the readers since. The session's `holds_mutex` guards
  /// them.
  hold_list writer_holds;
  hold_list reader_holds;

  // The network's thread has the rest. They keep conflicting uses in order on their way out.

  std::weak_ptr<exchange> last_writer;
  std::vector<std::weak_ptr<exchange>> readers;
  std::optional<failure> error;

private:
  std::atomic<bool> spoiled_{false};
};

/// One request to a server, and what it has heard back. If it is dropped, it reports that.
struct exchange {
  struct use {
    std::shared_ptr<node_buffer> buffer;
    /// What the application's handles refer to.
    allocation_ptr root;
    bool writes;
  };

  explicit exchange(wire::verb what, std::uint64_t subject = 0)
      : message{.what = what, .subject = subject}, verb{what} {}

  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;

  ~exchange() { fail({errc::shut_down, "the manager has shut down"}); }

  /// Answers and ends it, as far as that has not happened.
  void fail(const failure& cause);

  void pass_on(report news);

  wire::envelope message;
  wire::verb verb;
  std::vector<use> uses{};
  /// The forms of the answer's values, and what keeps these and the request's actor alive.
  std::span<const value_form> results{};
  std::shared_ptr<const void> owner{};
  host_memory into{};
  /// For a `call`, the body. Its ticket is looked at when it leaves.
  std::optional<wire::call_order> call{};
  std::shared_ptr<ticket_state> ticket{};
  /// Whether its place among the uses of its buffers is fixed only when it is answered.
  bool passes_late = false;
  /// Runs on the network's thread, or where it is dropped.
  std::function<void(report)> tell{};
  wire::bytes result{};

  std::uint64_t id = 0;
  std::size_t blockers = 0;
  std::vector<std::shared_ptr<exchange>> successors{};
  bool passed = false;
  bool answered = false;
  bool ended = false;
  /// The gates that it waits for, itself or through earlier work, and the hold that ends with it.
  hold_list holds{};
  std::shared_ptr<hold> own_hold{};
  /// Whether it has gone to the channel, its number there, and whether it has left that too.
  bool dispatched = false;
  std::uint64_t offer = 0;
  bool sent = false;

  /// What the server has been told of the ticket.
  struct told_ticket {
    bool gated = false;
    bool cancelled = false;
    bool stopped = false;
    time_point deadline = time_point::max();
    time_point finish_time = time_point::max();
  } told{};

  /// When its ticket has to be looked at again.
  std::optional<time_point> due{};
  /// Why it is to be dropped, unless it has started.
  std::optional<failure> withdrawn{};
};

using exchange_ptr = std::shared_ptr<exchange>;

/// One connection to a server, as its client sees it. The server's buffers and actors go with it.
/// Any thread may call the members that `endpoint` does not have.
class client_session final : public endpoint,
                             public remote_node,
                             public channel::receiver,
                             public std::enable_shared_from_this<client_session> {
public:
  /// Large results go into memory from `pool`, which `helper` allocates.
  client_session(std::string address, std::shared_ptr<task_queue> queue, thread_pool& helper,
                 std::weak_ptr<memory_pool> pool);

  /// Waits for the handshake. Throws if that fails.
  wire::welcome await_welcome(std::chrono::nanoseconds timeout);

  /// Tells whether it takes requests.
  bool is_up() const noexcept { return up_; }

  bool is_closed() const noexcept { return closed_; }

  /// Returns the version of the protocol that the server has chosen.
  std::uint64_t version() const noexcept { return version_; }

  failure at_node(const failure& cause) const { return cause.within("node " + address_); }

  std::uint64_t new_number() noexcept { return numbers_ += 2; }

  /// Adds a value to a request. A resident one is brought to this node.
  void add_value(exchange& to, operand value, usage how, std::size_t device,
                 std::optional<mover>& moves);

  /// Sends a request when the earlier uses of its buffers have gone out.
  void start(exchange_ptr next);

  /// Does the same, and waits for the end. Returns the result, or throws.
  wire::bytes ask(exchange_ptr next);

  void release(std::uint64_t number);

  /// Returns a buffer or image as `placement::make_resident` does. It blocks.
  operand make_resident(const operand& values, bool is_image, std::size_t device);

  /// Fails what waits for a gate, and closes when nothing is pending.
  void wind_down();

  /// Waits until it has closed. It must have been welcomed.
  void await_close() const { has_closed_.wait(); }

  std::shared_ptr<remote_memory> receive(const allocation& root, std::size_t device, bool gated,
                                         contents_sink& fill) override;
  void perform(std::span<memory_request> requests) override;

  void on_open(connection& line) override;
  void on_frame(frame_kind kind, std::span<const std::byte> payload) override;
  void on_writable() override;
  void on_tick() override;
  void on_reminder() override;
  void on_closed(const failure& reason) noexcept override;

  std::mutex holds_mutex;

private:
  channel::allocator expect(wire::envelope& announced, std::size_t size) override;
  void receive(wire::envelope whole) override;
  void declined(wire::envelope announced, const failure& reason) override;

  void on_welcome(std::span<const std::byte> payload);
  void enter(const exchange_ptr& next);
  void unblock(const exchange_ptr& next);
  void dispatch(const exchange_ptr& next);
  void on_sent(const exchange_ptr& subject);
  void deliver(const exchange_ptr& subject, report news);
  void close_if_done();

  // node_buffers.cpp has these.

  /// Finds the gates that a request waits for, and notes them at its buffers.
  void note_holds(exchange& next);
  void supply(const std::shared_ptr<node_buffer>& made, host_memory contents,
              const std::optional<failure>& error);
  exchange_ptr exchange_for(memory_request& request, std::optional<mover>& moves);
  operand to_operand(const exchange& subject, wire::value& given, const value_form& form);

  // node_tickets.cpp has these.

  /// Puts a ticket into its call, or throws if the call should not leave.
  static void describe_ticket(exchange& next);

  /// Returns a function for any thread that has `review` called.
  std::function<void()> reviewer(std::uint64_t id);

  /// Acts on what has become of a call's ticket and gate.
  void review(std::uint64_t id);
  void withdraw(const exchange_ptr& subject);
  void amend(exchange& subject);
  void await_gate(const exchange& subject);
  void set_due(exchange& subject, std::optional<time_point> when);
  void ask_for_reminder();
  void forget_ticket(exchange& ended);

  const std::string address_;
  const std::shared_ptr<task_queue> queue_;
  thread_pool& helper_;
  const std::weak_ptr<memory_pool> pool_;
  std::atomic<bool> up_{false};
  std::atomic<bool> closed_{false};
  std::atomic<std::uint64_t> version_{wire::first_version};
  std::atomic<std::uint64_t> numbers_{0};
  /// Bounds the requests that come from handles.
  std::shared_ptr<load_gauge> direct_load_ = std::make_shared<load_gauge>(limits{});
  std::promise<wire::welcome> welcome_;
  std::promise<void> closing_;
  std::shared_future<void> has_closed_ = closing_.get_future();

  // The network's thread has the rest.

  connection* line_ = nullptr;
  std::shared_ptr<channel> channel_;
  std::optional<failure> lost_;
  bool welcomed_ = false;
  bool winding_down_ = false;
  std::uint64_t ids_ = 0;
  std::unordered_map<std::uint64_t, exchange_ptr> open_;
  /// The shut gates, and the calls that wait for each.
  std::unordered_map<std::shared_ptr<gate_state>, std::set<std::uint64_t>> gates_;
  /// The calls whose tickets have a time, and the earliest time that a reminder will come at.
  std::set<std::pair<time_point, std::uint64_t>> due_;
  time_point reminder_ = time_point::max();
};

} // namespace compute::detail
