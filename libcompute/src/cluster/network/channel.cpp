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

/// After so many have passed an offer that has no room, the later ones wait for it.
constexpr std::size_t max_overtakers = 8;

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

std::uint64_t channel::send(wire::envelope next, std::function<void()> on_sent) {
  const auto body_size = next.body.size();
  auto outgoing = measure(std::move(next), body_size);
  outgoing.on_sent = std::move(on_sent);
  const auto number = outgoing.size > chunk_size ? ++offers_ : 0;
  if (number != 0) {
    large_sizes_.emplace(outgoing.size, number);
    large_.emplace(number, std::move(outgoing));
  } else {
    small_.push_back(std::move(outgoing));
  }
  pump();
  return number;
}

bool channel::take_back(std::uint64_t number) {
  const auto taken = large_.extract(number);
  if (taken)
    large_sizes_.erase({taken.mapped().size, number});
  return !taken.empty();
}

void channel::halt(std::uint64_t number) {
  if (const auto found = offered_.find(number); found != offered_.end())
    found->second.halted = true;
}

void channel::pump() {
  if (std::exchange(pumping_, true))
    return;
  while (line_.backlog() <= chunk_size) {
    write_offers();
    if ((small_.empty() || small_bytes_ >= chunk_size) && write_chunk())
      continue;
    if (small_.empty())
      break;
    auto next = std::move(small_.front());
    small_.pop_front();
    write_whole(next);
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
  small_bytes_ = offered_.empty() ? 0 : small_bytes_ + head_.size() + last.size();
  if (next.on_sent)
    next.on_sent();
}

void channel::write_offers() {
  while (!large_.empty() && offered_.size() < max_offers) {
    const auto oldest = large_.begin()->first;
    const auto shortest = *large_sizes_.begin();
    const auto is_much_larger = [&](const auto& other) {
      return other.second.size / 2 >= shortest.first;
    };
    if (offered_.empty() || oldest < offered_.begin()->first)
      write_offer(oldest);
    else if (offered_.size() < usual_offers ||
             std::all_of(offered_.begin(), offered_.end(), is_much_larger))
      write_offer(shortest.second);
    else
      return;
  }
}

void channel::write_offer(std::uint64_t number) {
  const auto& next = offered_.insert(large_.extract(number)).position->second;
  large_sizes_.erase({next.size, number});
  write_head(packet::offer, number, &next);
  line_.write(frame_kind::message, head_);
}

bool channel::write_chunk() {
  const auto rank = [this](const auto& entry) {
    const auto& next = entry.second;
    return std::pair{!next.granted || next.halted, served_oldest_ ? next.size - next.done : 0};
  };
  const auto chosen = std::min_element(offered_.begin(), offered_.end(),
                                       [&](auto& x, auto& y) { return rank(x) < rank(y); });
  if (chosen == offered_.end() || rank(*chosen).first)
    return false;
  served_oldest_ = !served_oldest_;
  small_bytes_ = 0;
  auto& [number, next] = *chosen;
  write_head(packet::chunk, number, nullptr);
  line_.write(frame_kind::message, head_, next.advance(chunk_size));
  if (next.done == next.size) {
    if (const auto ended = offered_.extract(chosen); ended.mapped().on_sent)
      ended.mapped().on_sent();
  }
  return true;
}

void channel::on_answer(std::uint64_t number, bool granted) {
  const auto found = offered_.find(number);
  if (found == offered_.end() || (found->second.granted && (granted || !found->second.halted)))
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
  const auto own = incoming_.find(number);
  const auto goes_first = [](const auto& earlier) {
    return !earlier.second->considered && earlier.second->overtaken >= max_overtakers;
  };
  if (std::any_of(incoming_.begin(), own, goes_first) || !owner_.has_room(offered->size))
    return;
  std::for_each(incoming_.begin(), own, [](const auto& earlier) { ++earlier.second->overtaken; });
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
        alive->decide(number, refusal ? refusal : alive->incoming_.at(number)->refusal);
    });
  });
}

void channel::refuse(std::uint64_t id, const failure& reason) {
  const auto found = std::find_if(incoming_.begin(), incoming_.end(),
                                  [&](const auto& x) { return x.second->contents.id == id; });
  if (found == incoming_.end())
    return;
  if (auto& offered = *found->second; offered.considered && !offered.granted)
    offered.refusal = reason;
  else
    decide(found->first, reason);
  review_offers();
}

void channel::decide(std::uint64_t number, const std::optional<failure>& refusal) {
  write_head(refusal ? packet::decline : packet::grant, number, nullptr);
  line_.write(frame_kind::message, head_);
  if (!refusal) {
    incoming_.at(number)->granted = true;
    return;
  }
  try {
    const auto offered = incoming_.extract(number);
    owner_.declined(std::move(offered.mapped()->contents), *refusal);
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
