#pragma once

#include "cluster/wire/codec.hpp"
#include "compute/actors/rule.hpp"
#include "compute/actors/value_form.hpp"
#include "compute/values/array_block.hpp"
#include "compute/values/device.hpp"
#include "compute/values/service.hpp"

/// What nodes say to each other about requests and memory. orders.hpp adds how actors are
/// described, and docs/formats.md has the whole format.
namespace compute::detail::wire {

/// Two nodes speak the highest version that both know. A released version never changes: what is
/// new travels as a named option, or needs another version.
constexpr std::uint64_t first_version = 1;
constexpr std::uint64_t latest_version = 2;

/// As the index of a device, stands for the default one.
constexpr std::size_t any_device = SIZE_MAX;

enum class verb : std::uint8_t {
  // Each of these gets reports with its `id`.
  build,
  spawn,  ///< `subject` becomes the actor's number.
  call,   ///< `subject` is the actor.
  create, ///< `subject` becomes the buffer's number, as for `clone`.
  clone,
  write,
  fill,
  copy,
  read,
  ready,
  // These get none.
  release,   ///< `subject` is a buffer or actor.
  open_gate, ///< `id` is a call, as for `cancel`.
  cancel,
  // These come from the server.
  report,
  leaving,
  // Version 2 adds these. The first gets no report.
  amend,   ///< `id` is a call, whose ticket has changed.
  prepare, ///< Is a `create` whose contents wait for a gate.
  supply,  ///< Brings those contents. `subject` is the buffer.
};

/// Tells whether a message is no request, and so gets no report.
constexpr bool is_notice(verb what) {
  return what >= verb::release && what <= verb::amend;
}

/// An operand. The bytes of one on the host follow its envelope.
struct value {
  /// Zero for a value on the host. Clients choose even numbers, and servers odd ones.
  std::uint64_t buffer = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;
  image_shape shape{};
  std::size_t pitch = 0;
  std::optional<std::vector<std::size_t>> axes{};
  host_memory host{};
};

struct envelope {
  verb what = verb::report;
  std::uint64_t id = 0;
  std::uint64_t subject = 0;
  std::vector<value> values{};
  /// An encoded struct that depends on `what`.
  bytes body{};
  /// Lives as long as the envelope, and does not travel.
  std::shared_ptr<void> charge{};
};

/// What both handshakes begin with. A client says the first version here, which a 1.0 server
/// insists on, and then its highest as a number of its own. The server answers with its choice.
struct greeting {
  std::string product = "libcompute";
  std::uint64_t version = first_version;
};

/// What follows the server's greeting.
struct welcome {
  std::vector<device> devices{};
  std::size_t default_device = 0;
  bool allows_source = false;
};

struct call_order {
  std::vector<rule_value> computed{};
  bool has_ticket = false;
  bool gated = false;
  std::optional<std::uint64_t> nanoseconds_left{};
  // These travel as named options.
  std::optional<std::uint64_t> nanoseconds_to_finish{};
  std::optional<priority_level> priority{};
};

/// The body of `amend`.
struct amendment {
  bool aborted = false;
  std::optional<std::uint64_t> nanoseconds_left{};
  std::optional<std::uint64_t> nanoseconds_to_finish{};
};

struct create_order {
  std::size_t device = 0;
  bool is_image = false;
  /// The size, where no value brings the contents.
  std::size_t bytes = 0;
  image_shape shape{};
};

/// A `selection` without its memory.
struct part {
  std::size_t element_size = 1;
  std::size_t first = 0;
  std::size_t count = 0;
  std::optional<array_block> block{};
};

/// The body of `write`, `fill`, `copy`, `read` and `ready`. The first value is the buffer that
/// `target` selects from, and the second is where the contents come from.
struct memory_order {
  part target{};
  part source{};
  bool ordered = true;
};

struct problem {
  errc code = errc::driver_error;
  std::string text{};
};

/// The body of `supply`. Without an error, the contents are its one value.
struct supply_order {
  std::optional<problem> error{};
};

struct news {
  bool answers = false;
  bool ends = false;
  /// It holds up no other request and waits for none, as it is gated or has been refused.
  bool gated = false;
  std::optional<problem> error{};
  /// The encoded result of `build` or `spawn`.
  bytes result{};
};

/// Describes a value on the host.
value on_host(operand given);

/// Throws unless a value that has been announced is of the form `expected`.
void check_value(const value& given, const value_form& expected);

// clang-format off

constexpr auto last_of(reader&, verb) { return verb::supply; }
constexpr auto last_of(reader&, errc) { return errc{UINT8_MAX}; } // Codes may be added.
constexpr auto last_of(reader&, device_type) { return device_type::accelerator; }
constexpr auto last_of(reader&, channel_order) { return channel_order::rg; }
constexpr auto last_of(reader&, channel_type) { return channel_type::signed32; }

void fields(auto& f, pixel_format& x) { f(x.order, x.type); }
void fields(auto& f, image_shape& x) { f(x.size, x.format); }
void fields(auto& f, nd_range& x) { auto& [all, local, offset, up] = x; f(all, local, offset, up); }
void fields(auto& f, array_block& x) { f(x.array, x.origin, x.size); }
void fields(auto& f, platform& x) { f(x.name, x.vendor, x.profile, x.version, x.extensions); }
void fields(auto& f, greeting& x) { f(x.product, x.version); }
void fields(auto& f, welcome& x) { f(x.devices, x.default_device, x.allows_source); }
void fields(auto& f, call_order& x) { f(x.computed, x.has_ticket, x.gated, x.nanoseconds_left); }
void fields(auto& f, amendment& x) { f(x.aborted, x.nanoseconds_left, x.nanoseconds_to_finish); }
void fields(auto& f, supply_order& x) { f(x.error); }
void fields(auto& f, create_order& x) { f(x.device, x.is_image, x.bytes, x.shape); }
void fields(auto& f, part& x) { f(x.element_size, x.first, x.count, x.block); }
void fields(auto& f, memory_order& x) { f(x.target, x.source, x.ordered); }
void fields(auto& f, problem& x) { f(x.code, x.text); }
void fields(auto& f, news& x) { f(x.answers, x.ends, x.gated, x.error, x.result); }

// clang-format on

/// A tensor has its axes in place of the shape and the pitch.
void fields(writer& f, const value& x);
void fields(reader& f, value& x);

void fields(auto& f, device& x) {
  f(x.type, x.name, x.vendor, x.profile, x.version, x.language_version, x.driver_version,
    x.extensions, x.platform, x.available, x.fp64, x.correctly_rounded_fp32, x.images,
    x.shares_host_memory, x.compute_units, x.clock_mhz, x.vector_width, x.global_memory,
    x.max_allocation, x.local_memory, x.constant_memory, x.alignment, x.max_group_size,
    x.max_local_size, x.max_image_2d, x.max_image_3d);
}

} // namespace compute::detail::wire
