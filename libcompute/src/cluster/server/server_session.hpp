#pragma once

#include "cluster/network/channel.hpp"
#include "cluster/server/catalog.hpp"

#include <unordered_map>

namespace compute::detail {

/// One client, as a server sees it: its buffers, actors and requests, which nobody else can name
/// and which go with it. Only the network's thread uses it.
class server_session final : public endpoint,
                             public channel::receiver,
                             public std::enable_shared_from_this<server_session> {
public:
  static constexpr std::size_t max_actors = 4096;

  /// `offered` must live until `on_closed`, and until its threads have stopped.
  server_session(catalog& offered, std::shared_ptr<task_queue> queue,
                 std::function<void()> on_end = nullptr);

  /// Refuses new requests, fails those that wait for a gate, and closes after the rest.
  void leave();

  void on_open(connection& line) override;
  void on_frame(frame_kind kind, std::span<const std::byte> payload) override;
  void on_writable() override;
  void on_tick() override;
  void on_closed(const failure& reason) noexcept override;

private:
  /// What the client has, against its limits.
  struct ledger {
    std::atomic<std::size_t> requests{0};
    std::atomic<std::size_t> bytes{0};
    /// The large requests that will end by themselves.
    std::atomic<std::size_t> large{0};
  };

  /// The part of the ledger that one request or buffer takes while it lives.
  struct charge {
    charge(std::shared_ptr<ledger> to, bool for_request, bool for_large);
    charge(const charge&) = delete;
    charge& operator=(const charge&) = delete;
    ~charge();

    void set(std::size_t now);
    void is_not_large();

    std::shared_ptr<ledger> books;
    bool is_request;
    bool is_large;
    /// The actor whose forms a call has been checked against.
    std::shared_ptr<executor> actor{};
    std::size_t bytes = 0;
  };

  struct held_buffer {
    held_buffer(std::uint64_t id, device_memory contents, const std::shared_ptr<ledger>& books);

    std::uint64_t number;
    device_memory memory;
    charge cost;
    /// Why a change that the client has not waited for was refused.
    std::optional<failure> spoiled{};
  };

  /// A buffer that `prepare` has made, until `supply` brings its contents.
  struct awaited_buffer {
    std::shared_ptr<held_buffer> buffer;
    contents_sink fill;
    bool is_arriving = false;
  };

  struct open_request {
    std::shared_ptr<charge> cost;
    /// Its buffers count until it ends, even if the client releases them.
    std::vector<std::shared_ptr<held_buffer>> used{};
    std::vector<std::shared_ptr<held_buffer>> made{};
    std::shared_ptr<ticket_state> ticket{};
    std::weak_ptr<job> submitted{};
    /// Its end is not reported while the client may still open its gate.
    bool behind_gate = false;
    std::optional<report> withheld{};
    bool answered = false;
    bool ended = false;
  };

  bool has_room(std::size_t bytes) const override;
  channel::allocator expect(wire::envelope& announced, std::size_t size) override;
  void receive(wire::envelope whole) override;
  void declined(wire::envelope announced, const failure& reason) override;

  void on_greeting(std::span<const std::byte> payload);
  void on_notice(const wire::envelope& notice);
  void check_expected(const wire::envelope& request) const;
  void cancel(std::uint64_t id);
  void amend(std::uint64_t id, const wire::amendment& news);
  void settle_gate(std::uint64_t id, const std::optional<failure>& refusal);

  /// Raises a request's charge to `bytes`, or throws.
  void reserve(charge& cost, std::size_t bytes) const;

  void begin(wire::envelope& request, open_request& state);
  void begin_building(wire::envelope& request);
  void begin_call(wire::envelope& request, open_request& state);
  const served_actor& actor_numbered(std::uint64_t number) const;

  /// Returns a function for any thread that has `on_report` called.
  std::function<void(report)> reporter(std::uint64_t id);
  void on_report(std::uint64_t id, report news, wire::bytes result = {});
  void send_report(std::uint64_t id, const report& news, std::vector<wire::value> values,
                   wire::bytes result, std::shared_ptr<void> cost);

  // server_memory.cpp has these.

  void begin_create(wire::envelope& request, open_request& state);
  void begin_supply(wire::envelope& request);

  /// Tells whether an envelope brings the contents of a buffer, whose charge then covers it.
  bool claim_awaited(const wire::envelope& announced, std::size_t size);
  void fail_awaited(const failure& reason);
  void begin_memory_request(wire::envelope& request, open_request& state);
  void report_end(std::uint64_t id, const std::shared_ptr<completion>& done, bool answers);
  void keep_buffer(std::uint64_t number, device_memory memory, open_request& state);
  void spoil_target(const wire::envelope& request, const failure& reason);

  /// Returns a value as an operand. A resident one must lie within a buffer of this client's.
  operand resolve(wire::value& given, open_request& state, bool is_image, bool replaced = false);

  wire::value announce(operand result, open_request& state);

  catalog& catalog_;
  const std::shared_ptr<task_queue> queue_;
  std::function<void()> on_end_;
  const std::shared_ptr<ledger> ledger_ = std::make_shared<ledger>();
  const payer_lookup payer_ = make_client_accounts();
  connection* line_ = nullptr;
  std::shared_ptr<channel> channel_;
  std::uint64_t version_ = wire::first_version;
  bool leaving_ = false;
  /// The ticks before the handshake, or with nothing to do while leaving.
  std::size_t idle_ticks_ = 0;
  std::size_t building_ = 0;
  std::uint64_t last_number_ = 1;
  std::unordered_map<std::uint64_t, open_request> open_;
  std::unordered_map<std::uint64_t, std::shared_ptr<held_buffer>> buffers_;
  std::unordered_map<std::uint64_t, awaited_buffer> awaited_;
  std::unordered_map<std::uint64_t, served_actor> actors_;
};

} // namespace compute::detail
