#include "cluster/network/channel.hpp"

#include "values/checked.hpp"

#include <fmt/core.h>

#include <utility>

namespace compute::detail {

namespace {

/// This many are offered at any time, so that one is ready when the other ends. More are only if
/// they are much smaller.
constexpr std::size_t usual_offers = 2;
constexpr std::size_t max_offers = 32;

/// A peer that does not read gets no more than this in answers to its offers.
constexpr std::size_t max_backlog = std::size_t{16} << 20;

} // namespace

std::span<std::byte> channel::transfer::advance(std::size_t most) {
  for (;; ++piece, piece_done = 0) {
    const auto* const host = piece == 0 ? nullptr : &contents.values[piece - 1].host;
    const auto whole = host != nullptr ? std::span{host->data, host->bytes} : contents.body;
    if (piece_done == whole.size())
      continue;
    const auto next = whole.subspan(piece_done, std::min(most, whole.size() - piece_done));
    piece_done += next.size();
    done += next.size();
    return next;
  }
}

channel::transfer channel::measure(wire::envelope contents, std::size_t body_size) {
  if (body_size > max_body || contents.values.size() > max_values)
    throw failure{errc::invalid_argument,
                  fmt::format("a message to another node has at most {} values and {} bytes of "
                              "description, such as source",
                              max_values, max_body)};
  auto size = body_size;
  for (const auto& next : contents.values)
    size = checked_add(size, next.buffer == 0 ? next.bytes : 0);
  return {std::move(contents), body_size, size};
}

// -- sending --------------------------------------------------------------------------------------

void channel::send(wire::envelope next, std::function<void()> on_sent) {
  const auto body_size = next.body.size();
  auto outgoing = measure(std::move(next), body_size);
  outgoing.on_sent = std::move(on_sent);
  if (const auto size = outgoing.size; size > chunk_size)
    large_.emplace(size, std::move(outgoing));
  else
    small_.push_back(std::move(outgoing));
  pump();
}

void channel::pump() {
  if (std::exchange(pumping_, true))
    return;
  while (line_.backlog() <= chunk_size) {
    write_offers();
    if (!small_.empty()) {
      auto next = std::move(small_.front());
      small_.pop_front();
      write_whole(next);
    } else if (!write_chunk()) {
      break;
    }
  }
  pumping_ = false;
}

void channel::write_head(packet kind, std::uint64_t number, const transfer* about) {
  head_.clear();
  wire::writer to{head_};
  to(kind, number);
  if (about != nullptr) {
    const auto& contents = about->contents;
    to(contents.what, contents.id, contents.subject, contents.values, about->body_size);
  }
}

void channel::write_whole(transfer& next) {
  write_head(packet::whole, 0, &next);
  std::span<const std::byte> last;
  while (next.done < next.size) {
    head_.insert(head_.end(), last.begin(), last.end());
    last = next.advance(chunk_size);
  }
  line_.write(frame_kind::message, head_, last);
  if (next.on_sent)
    next.on_sent();
}

void channel::write_offers() {
  while (!large_.empty() && offered_.size() < max_offers) {
    const auto size = large_.begin()->first;
    if (offered_.size() >= usual_offers &&
        std::any_of(offered_.begin(), offered_.end(),
                    [&](const auto& other) { return other.second.size < 2 * size; }))
      return;
    const auto& next =
        offered_.emplace(++offers_, std::move(large_.extract(large_.begin()).mapped())).first;
    write_head(packet::offer, offers_, &next->second);
    line_.write(frame_kind::message, head_);
  }
}

bool channel::write_chunk() {
  const auto left = [](const auto& entry) {
    return std::pair{!entry.second.granted, entry.second.size - entry.second.done};
  };
  const auto shortest = std::min_element(offered_.begin(), offered_.end(),
                                         [&](auto& x, auto& y) { return left(x) < left(y); });
  if (shortest == offered_.end() || !shortest->second.granted)
    return false;
  auto& [number, next] = *shortest;
  write_head(packet::chunk, number, nullptr);
  line_.write(frame_kind::message, head_, next.advance(chunk_size));
  if (next.done == next.size) {
    if (const auto ended = offered_.extract(shortest); ended.mapped().on_sent)
      ended.mapped().on_sent();
  }
  return true;
}

void channel::on_answer(std::uint64_t number, bool granted) {
  const auto found = offered_.find(number);
  if (found == offered_.end() || found->second.granted)
    wire::malformed("it answers no offer");
  if (granted)
    found->second.granted = true;
  else if (const auto ended = offered_.extract(found); ended.mapped().on_sent)
    ended.mapped().on_sent();
  pump();
}

// -- receiving ------------------------------------------------------------------------------------

void channel::on_frame(std::span<const std::byte> payload) {
  wire::reader from{payload};
  auto kind = packet::whole;
  std::uint64_t number = 0;
  from(kind, number);
  if (kind == packet::whole) {
    on_whole(from);
  } else if (kind == packet::chunk) {
    on_chunk(number, from.take(from.remaining()));
  } else if (kind == packet::offer) {
    const auto offered = std::make_shared<transfer>(read_head(from));
    if (offered->size <= chunk_size || incoming_.size() >= max_offers ||
        line_.backlog() > max_backlog || !incoming_.emplace(number, offered).second)
      wire::malformed("the offer is unexpected");
    consider(number, offered);
  } else {
    on_answer(number, kind == packet::grant);
  }
  from.expect_end();
}

channel::transfer channel::read_head(wire::reader& from) {
  wire::envelope announced;
  std::size_t body_size = 0;
  from(announced.what, announced.id, announced.subject, announced.values, body_size);
  return measure(std::move(announced), body_size);
}

void channel::make_room(transfer& incoming, const allocator& allocate) {
  incoming.contents.body.resize(incoming.body_size);
  auto& values = incoming.contents.values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i].buffer != 0)
      continue;
    values[i].host = allocate(i, values[i].bytes);
    if (values[i].host.bytes != values[i].bytes)
      wire::malformed("the size of a value does not fit its type");
  }
}

void channel::on_whole(wire::reader& from) {
  auto incoming = read_head(from);
  const auto data = from.take(incoming.size);
  try {
    make_room(incoming, owner_.expect(incoming.contents, incoming.size));
  } catch (...) {
    owner_.declined(std::move(incoming.contents), current_failure());
    return;
  }
  while (incoming.done < incoming.size) {
    const auto* const source = data.data() + incoming.done;
    const auto target = incoming.advance(data.size());
    std::memcpy(target.data(), source, target.size());
  }
  owner_.receive(std::move(incoming.contents));
}

void channel::review_offers() {
  if (incoming_.empty())
    return;
  for (const auto& [number, offered] : std::map{incoming_})
    if (!offered->considered)
      consider(number, offered);
}

void channel::consider(std::uint64_t number, const std::shared_ptr<transfer>& offered) {
  if (!owner_.has_room(offered->size))
    return;
  offered->considered = true;
  allocator allocate;
  try {
    allocate = owner_.expect(offered->contents, offered->size);
  } catch (...) {
    decide(number, current_failure());
    return;
  }
  helper_.post([self = weak_from_this(), queue = queue_, number, offered, allocate] {
    std::optional<failure> refusal;
    try {
      make_room(*offered, allocate);
    } catch (...) {
      refusal = current_failure();
    }
    queue->post([self, number, refusal] {
      if (const auto alive = self.lock())
        alive->decide(number, refusal);
    });
  });
}

void channel::decide(std::uint64_t number, const std::optional<failure>& refusal) {
  write_head(refusal ? packet::decline : packet::grant, number, nullptr);
  line_.write(frame_kind::message, head_);
  if (!refusal) {
    incoming_.at(number)->granted = true;
    return;
  }
  try {
    owner_.declined(std::move(incoming_.extract(number).mapped()->contents), *refusal);
  } catch (const failure& breach) {
    line_.close(breach);
  }
}

void channel::on_chunk(std::uint64_t number, std::span<const std::byte> data) {
  const auto found = incoming_.find(number);
  if (found == incoming_.end() || !found->second->granted ||
      data.size() > found->second->size - found->second->done)
    wire::malformed("the chunk was not asked for");
  auto& incoming = *found->second;
  while (!data.empty()) {
    const auto target = incoming.advance(data.size());
    std::memcpy(target.data(), data.data(), target.size());
    data = data.subspan(target.size());
  }
  if (incoming.done < incoming.size)
    return;
  auto whole = std::move(incoming.contents);
  incoming_.erase(found);
  owner_.receive(std::move(whole));
}

} // namespace compute::detail
