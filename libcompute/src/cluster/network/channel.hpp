#pragma once

#include "actors/task_queue.hpp"
#include "cluster/network/connection.hpp"
#include "cluster/wire/protocol.hpp"
#include "support/thread_pool.hpp"

#include <deque>
#include <set>

namespace compute::detail {

/// Carries envelopes of any size over a connection. Only the network's thread uses it.
///
/// A small one is one message. A large one is offered first. The receiver makes room and grants it,
/// and it then travels in chunks, as fast as the socket takes them. Small ones pass between chunks.
/// Shorter ones are preferred, but the oldest gets its turn at each of these steps.
class channel : public std::enable_shared_from_this<channel> {
public:
  /// Returns the memory for the value of some index. It may block, and runs on any thread.
  using allocator = std::function<host_memory(std::size_t index, std::size_t bytes)>;

  class receiver {
  public:
    virtual ~receiver() = default;

    /// Tells whether a large envelope may come now. If not, `review_offers` asks again.
    virtual bool has_room([[maybe_unused]] std::size_t bytes) const { return true; }

    /// Sees an envelope before its body and its host values, which have `size` bytes in all.
    /// Throws a `failure` to decline it.
    virtual allocator expect(wire::envelope& announced, std::size_t size) = 0;

    virtual void receive(wire::envelope whole) = 0;

    virtual void declined(wire::envelope announced, const failure& reason) = 0;
  };

  /// The size of a chunk, and the most that is sent without an offer.
  static constexpr std::size_t chunk_size = std::size_t{256} << 10;

  static constexpr std::size_t max_body = std::size_t{64} << 20;
  static constexpr std::size_t max_values = 1024;

  /// `helper` allocates for large envelopes, and reports back through `queue`.
  channel(connection& line, receiver& owner, std::shared_ptr<task_queue> queue, thread_pool& helper)
      : line_{line}, owner_{owner}, queue_{std::move(queue)}, helper_{helper} {}

  /// Calls `on_sent` once whatever is sent from then on will arrive later, perhaps at once.
  /// Returns the number of its offer, or zero if it is small. Throws if it is beyond the limits.
  std::uint64_t send(wire::envelope next, std::function<void()> on_sent = nullptr);

  /// Drops a large envelope and returns true, unless it has been offered.
  bool take_back(std::uint64_t number);

  /// Sends no more of an envelope that has been offered. The receiver must be told to `refuse` it.
  void halt(std::uint64_t number);

  /// Declines the envelope with this `id`, if it has been offered and has not arrived whole.
  void refuse(std::uint64_t id, const failure& reason);

  /// Takes a frame. Throws if that breaks the protocol.
  void on_frame(std::span<const std::byte> payload);

  /// Writes as much as the connection takes.
  void pump();

  void review_offers();

  /// Returns the number of small envelopes that wait for the connection.
  std::size_t queued() const noexcept { return small_.size(); }

private:
  enum class packet : std::uint8_t { whole, offer, grant, decline, chunk };

  friend constexpr auto last_of(wire::reader&, packet) { return packet::chunk; }

  /// An envelope whose body and host values are under way, in this order.
  struct transfer {
    wire::envelope contents;
    std::size_t body_size;
    std::size_t size;
    std::function<void()> on_sent{};
    std::size_t done = 0;
    std::size_t piece = 0;
    std::size_t piece_done = 0;
    bool granted = false;
    bool considered = false;
    bool halted = false;
    /// How many later offers were let in while it had no room.
    std::size_t overtaken = 0;
    /// Why it is to be declined once its memory has been allocated.
    std::optional<failure> refusal{};

    /// Returns up to `most` of the next bytes, and counts them as done.
    std::span<std::byte> advance(std::size_t most);
  };

  static transfer measure(wire::envelope contents, std::size_t body_size);
  static transfer read_head(wire::reader& from);
  static void make_room(transfer& incoming, const allocator& allocate);

  void write_head(packet kind, std::uint64_t number, const transfer* about);
  void write_whole(transfer& next);
  void write_offers();
  void write_offer(std::uint64_t number);
  bool write_chunk();
  void on_whole(wire::reader& from);
  void on_answer(std::uint64_t number, bool granted);
  void on_chunk(std::uint64_t number, std::span<const std::byte> data);
  void consider(std::uint64_t number, const std::shared_ptr<transfer>& offered);
  void decide(std::uint64_t number, const std::optional<failure>& refusal);

  connection& line_;
  receiver& owner_;
  std::shared_ptr<task_queue> queue_;
  thread_pool& helper_;
  wire::bytes head_;
  bool pumping_ = false;
  std::deque<transfer> small_;
  /// What the small ones have taken since the last chunk.
  std::size_t small_bytes_ = 0;
  /// The large ones that have not been offered, by number, and their sizes with these numbers.
  std::map<std::uint64_t, transfer> large_;
  std::set<std::pair<std::size_t, std::uint64_t>> large_sizes_;
  /// Whether the last chunk was the oldest envelope's turn, and not the shortest's.
  bool served_oldest_ = true;
  std::map<std::uint64_t, transfer> offered_;
  std::uint64_t offers_ = 0;
  std::map<std::uint64_t, std::shared_ptr<transfer>> incoming_;
};

} // namespace compute::detail
