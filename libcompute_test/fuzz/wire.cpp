// Whatever a peer sends is refused or carried out: nothing crashes, and no request goes unanswered.
//
// An input is a list of edits to the frames of a recorded, valid conversation. Its first byte says
// whether a server or a client hears the result. Requests that pass the checks run on a real
// device.

#include "../cluster/mock_line.hpp"
#include "support/fuzz_input.hpp"

#include "cluster/client/client_session.hpp"
#include "cluster/server/server_session.hpp"
#include "cluster/wire/versions.hpp"
#include "compute/algorithms/transform.hpp"
#include "language/parser.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

#include <fstream>
#include <thread>

namespace {

using namespace compute;
using namespace compute::detail;
using wire::verb;

using frame_list = std::vector<wire::bytes>;

constexpr std::uint64_t kernel_actor = 2;
constexpr std::uint64_t matmul_actor = 4;
constexpr std::uint64_t first_buffer = 6;
constexpr std::uint64_t transform_actor = 12;

/// A frame starts with its kind of packet and a number. The verb follows, if it has one.
constexpr std::byte whole_packet{0};
constexpr std::byte offer_packet{1};
constexpr std::byte grant_packet{2};
constexpr std::size_t verb_place = 9;

wire::value numbers(std::size_t count, dims size = {}) {
  auto given = to_operand(std::vector<std::int32_t>(count, 1));
  given.shape.size = size;
  given.pitch = size[0];
  return wire::on_host(std::move(given));
}

wire::value numbers_with_axes(std::size_t count, std::vector<std::size_t> axes) {
  auto given = numbers(count);
  given.axes = std::move(axes);
  return given;
}

frame_list frames_of(std::vector<wire::envelope> conversation, bool numbered) {
  test::mock_peer peer{nullptr};
  frame_list frames;
  for (auto& next : conversation) {
    if (numbered && !wire::is_notice(next.what))
      next.id = frames.size() + 1;
    peer.ends->send(std::move(next));
    frames.push_back(peer.line.take());
    if (const auto& offer = frames.back(); offer[0] == offer_packet) {
      wire::bytes grant(offer.begin(), offer.begin() + verb_place);
      grant[0] = grant_packet;
      for (peer.ends->on_frame(grant); !peer.line.frames.empty(); peer.ends->pump())
        frames.push_back(peer.line.take());
    }
  }
  return frames;
}

frame_list client_frames() {
  const wire::kernel_order kernel{
      {},
      "gather",
      {in<buffer<std::int32_t>>{}.description, out<std::int32_t>{}.description,
       scalar<std::int32_t>{}.description, local<std::int32_t>{4}.description},
      computed_rule()};
  const array_type type{element_type_of<std::int32_t>};
  const wire::algorithm_order matmul{0, {"matmul", {type, type}}};
  const wire::algorithm_order transform{0, spec_of({lang::parse("_1"),
                                                    {{in<std::int32_t>{}.description},
                                                     {scalar<std::int32_t>{}.description, "k"},
                                                     {out<std::int32_t>{}.description}}})};
  const value_form shaped{value_layout::tensor, type.type};
  const std::vector<script_role> roles{
      {role_kind::in, shaped, {}, 3},
      {role_kind::fixed, form_of<std::int32_t>(), "k", 0, to_operand(std::int32_t{2})},
      {role_kind::out, shaped, {}}};
  const wire::algorithm_order script{
      0, {"script", {}, {{"script", lang::parse("_1 * k")}, {"roles", roles}}}};
  wire::call_order call{std::vector<rule_value>(4), true, true};
  call.computed.emplace_back(nd_range{{8}, {4}});
  const wire::value buffer{first_buffer, 0, 64};
  const wire::part run{4, 1, 8};
  const wire::part block{4, 0, 0, array_block{{4, 4}, {1, 1}, {2, 2}}};
  const image_shape picture{{2, 2}};
  call.nanoseconds_to_finish = 1'000'000'000;
  call.priority = priority_level::high;
  const auto spawn = [](const wire::spawn_order& order) {
    return wire::encode_spawn(order, wire::latest_version,
                              {priority_level::low, batch_rule{}, true});
  };
  const auto plain_call = wire::encode_call({}, wire::latest_version);
  return frames_of(
      {{verb::spawn, 0, kernel_actor, {}, spawn(kernel)},
       {verb::spawn, 0, matmul_actor, {}, spawn(matmul)},
       {verb::create, 0, first_buffer, {numbers(16)}, wire::encode(wire::create_order{})},
       {verb::call,
        0,
        kernel_actor,
        {buffer, numbers(1)},
        wire::encode_call(call, wire::latest_version)},
       {verb::amend, 4, 0, {}, wire::encode(wire::amendment{false, 1'000'000'000})},
       {verb::open_gate, 4},
       {verb::cancel, 4},
       {verb::prepare, 0, 14, {}, wire::encode(wire::create_order{0, false, 64})},
       {verb::read, 0, 0, {{14, 0, 64}}, wire::encode(wire::memory_order{run})},
       {verb::supply, 0, 14, {numbers(16)}, wire::encode(wire::supply_order{})},
       {verb::call, 0, matmul_actor, {numbers(6, {3, 2}), numbers(6, {2, 3})}, plain_call},
       {verb::write, 0, 0, {buffer, numbers(8)}, wire::encode(wire::memory_order{run})},
       {verb::fill, 0, 0, {buffer, numbers(1)}, wire::encode(wire::memory_order{})},
       {verb::copy, 0, 0, {buffer, buffer}, wire::encode(wire::memory_order{block, block})},
       {verb::clone, 0, 8, {buffer}, wire::encode(wire::memory_order{})},
       {verb::read, 0, 0, {buffer}, wire::encode(wire::memory_order{block})},
       {verb::create, 0, 10, {}, wire::encode(wire::create_order{0, true, 16, picture})},
       {verb::read, 0, 0, {{10, 0, 16, picture}}, wire::encode(wire::memory_order{})},
       {verb::build, 0, 0, {}, wire::encode(wire::source_order{0, {"kernel"}})},
       {verb::spawn, 0, transform_actor, {}, spawn(transform)},
       {verb::call, 0, transform_actor, {numbers(4), numbers(1)}, plain_call},
       {verb::write, 0, 0, {buffer, numbers(70'000)}, wire::encode(wire::memory_order{run})},
       {verb::spawn, 0, 16, {}, spawn(script)},
       {verb::call, 0, 16, {numbers_with_axes(6, {1, 2, 3})}, plain_call},
       {verb::release, 0, first_buffer}},
      true);
}

frame_list server_frames() {
  const auto answer = wire::encode(wire::news{true, true});
  auto frames = frames_of(
      {{verb::report, 1, 0, {}, wire::encode(wire::news{.gated = true})},
       {verb::report, 1, 0, {numbers(3), {3, 0, 8}}, answer},
       {verb::report, 2, 0, {numbers(70'000), {5, 0, 8}}, answer},
       {verb::report, 3, 0, {}, wire::encode(wire::news{true, true, false, wire::problem{}})},
       {verb::leaving}},
      false);
  auto welcome = wire::encode(wire::greeting{});
  wire::writer{welcome}(wire::welcome{{device{}}});
  frames.insert(frames.begin(), welcome);
  return frames;
}

/// An edit is a frame, a place in it and a byte. One past its end cuts it or adds to it.
frame_list edited(frame_list frames, std::span<const std::uint8_t> edits) {
  for (; edits.size() >= 4; edits = edits.subspan(4)) {
    auto& frame = frames[edits[0] % frames.size()];
    const auto place = (edits[1] + 256U * edits[2]) % (frame.size() + 3);
    if (place < frame.size())
      frame[place] = std::byte{edits[3]};
    else if (place == frame.size())
      frame.push_back(std::byte{edits[3]});
    else if (place == frame.size() + 1)
      frame.resize(std::min<std::size_t>(frame.size(), edits[3]));
    else
      frame = wire::bytes{frames[edits[3] % frames.size()]};
  }
  return frames;
}

struct fuzzed_node {
  static caf::actor_system_config& prepared(caf::actor_system_config& config) {
    setup(config);
    return config;
  }

  fuzzed_node() {
    const auto folder = make_private_folder();
    std::ofstream{*folder / "gather.cl"} << R"(
      kernel void gather(global const int* x, global int* y, int step, local int* spare) {
        spare[get_local_id(0)] = x[get_global_id(0) * step];
        y[get_global_id(0)] = spare[get_local_id(0)];
      })";
    const manifest_text rules{{{1, 4096}},
                              {{4, 4}},
                              {},
                              {{"x", "in", {"(global_0 - 1) * step + 1"}},
                               {"y", "out", {"global_0"}},
                               {"step", "scalar"},
                               {"spare", "local", {"local_0"}}},
                              {"step >= 0"}};
    offered.add_file(*folder / "gather.cl", {{"gather", rules}});
  }

  caf::actor_system_config config;
  caf::actor_system system{prepared(config)};
  manager mgr{system};
  catalog offered{access::state(mgr), catalog::scope::registered, {64, 4 << 20}};
  frame_list from_client = client_frames();
  frame_list from_server = server_frames();
};

/// Waits until another thread has made the actor, or the room, that later frames need.
void await_answer(const wire::bytes& frame, const test::mock_line& line, task_queue& queue) {
  const bool spawns =
      frame[0] == whole_packet && frame[verb_place] == static_cast<std::byte>(verb::spawn);
  // An offer gets no answer while the server has no room.
  auto naps = spawns ? SIZE_MAX : frame[0] == offer_packet ? 100 : 0;
  for (queue.run(); naps > 0 && line.frames.empty() && !line.closed; queue.run(), --naps)
    std::this_thread::sleep_for(std::chrono::microseconds{50});
}

void hear_client(fuzzed_node& node, const frame_list& frames) {
  const auto queue = std::make_shared<task_queue>();
  test::mock_line line;
  const auto session = std::make_shared<server_session>(node.offered, queue);
  session->on_open(line);
  try {
    session->on_frame(frame_kind::handshake, wire::encode_hello());
    for (const auto& frame : frames) {
      line.frames.clear();
      session->on_frame(frame_kind::message, frame);
      await_answer(frame, line, *queue);
    }
    session->leave();
    session->on_tick();
  } catch (const failure&) {
    // The connection would be dropped.
  }
  session->on_closed({errc::unreachable, ""});
  queue->close();
}

/// A client allocates what its server announces, and AddressSanitizer aborts where `new` throws.
host_memory make_bounded(std::size_t bytes) {
  if (bytes > std::size_t{4} << 20)
    throw std::bad_alloc{};
  return make_vector<std::int32_t>(bytes);
}

void hear_server(fuzzed_node& node, const frame_list& frames) {
  static const std::array forms{
      value_form{value_layout::array, element_type_of<std::int32_t>, {.make = make_bounded}},
      form_of<buffer<std::int32_t>>()};
  const auto queue = std::make_shared<task_queue>();
  test::mock_line line;
  const auto session = std::make_shared<client_session>("", queue, node.offered.allocators,
                                                        std::weak_ptr<memory_pool>{});
  session->on_open(line);
  std::array<int, 3> answers{};
  for (auto& count : answers) {
    const auto next = std::make_shared<exchange>(verb::call);
    next->results = forms;
    next->tell = [&count](const report& news) { count += news.answers ? 1 : 0; };
    session->start(next);
  }
  try {
    for (const auto& frame : frames) {
      queue->run();
      line.frames.clear();
      const bool greets = &frame == frames.data();
      session->on_frame(greets ? frame_kind::handshake : frame_kind::message, frame);
      if (!greets && frame[0] == offer_packet)
        await_answer(frame, line, *queue);
    }
  } catch (const failure&) {
    // The connection would be dropped.
  }
  session->on_closed({errc::unreachable, ""});
  queue->close();
  require(answers == std::array{1, 1, 1});
}

} // namespace

// PoCL's compiler leaks.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}

std::vector<std::string> seeds() {
  // The edits change nothing.
  return {std::string{"\0\1\0\0\0", 5}, std::string{"\1\0\0\0\0", 5}};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // It is never destroyed: the driver's own statics may be gone by then.
  static auto& node = *new fuzzed_node;
  if (size == 0)
    return 0;
  const std::span edits{data + 1, size - 1};
  if (data[0] % 4 == 0)
    hear_server(node, edited(node.from_server, edits));
  else
    hear_client(node, edited(node.from_client, edits));
  return 0;
}
