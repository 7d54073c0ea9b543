// A user's kernels, and the ways in which data reaches them.

#include "check/trials.hpp"

#include "compute/all.hpp"
#include "compute/scheduling.hpp"
#include "compute/std_vectors.hpp"

#include <caf/scoped_actor.hpp>

namespace compute::cli {

namespace {

using int_list = std::vector<std::int32_t>;

constexpr auto step_source = "kernel void next(global int* x) { x[get_global_id(0)] += 1; }";

/// The last is too large to travel with other requests.
constexpr std::array<std::size_t, 4> transfer_lengths{0, 1, 1031, 3'000'017};

int_list plus(int_list values, int more) {
  for (auto& value : values)
    value += more;
  return values;
}

void try_vectors(host& on) {
  const auto actor = sound(on.mgr().spawn(step_source, "next", in_out<std::int32_t>{}));
  for (const auto length : transfer_lengths) {
    const auto values = small_numbers<std::int32_t>(length);
    require_equal(reply(actor, values), plus(values, 1));
  }
}

void try_host_arrays(host& on) {
  using pinned = host_array<std::int32_t>;
  const auto actor = sound(on.mgr().spawn(step_source, "next", in_out<pinned>{}));
  for (const auto length : transfer_lengths) {
    const auto values = small_numbers<std::int32_t>(length);
    auto array = sound(on.mgr().make_host_array<std::int32_t>(length));
    std::ranges::copy(values, array.begin());
    require_equal(reply(actor, std::move(array)), plus(values, 1));
  }
}

void try_buffers(host& on) {
  using resident = buffer<std::int32_t>;
  const auto actor = sound(on.mgr().spawn(step_source, "next", in_out<resident>{}));
  auto wanted = small_numbers<std::int32_t>(transfer_lengths.back());
  const auto whole = sound(on.mgr().make_buffer(wanted));
  // The first slice is a sub-buffer, and no device can address the second.
  for (const std::size_t first : {4096U, 3U}) {
    reply(actor, sound(whole.slice(first, 5000)));
    for (std::size_t i = first; i < first + 5000; ++i)
      ++wanted[i];
  }
  sound(sound(whole.slice(1, 2)).fill(7));
  sound(sound(whole.slice(10, 2)).write(int_list{8, 9}));
  wanted[1] = wanted[2] = 7;
  wanted[10] = 8;
  wanted[11] = 9;
  require_equal(sound(sound(whole.clone()).read()), wanted);
}

void try_merging(host& on) {
  const auto actor =
      sound(on.mgr().spawn(step_source, "next", in_out<std::int32_t>{}, independent{}));
  caf::scoped_actor self{on.system()};
  constexpr std::size_t count = 200;
  for (std::size_t i = 0; i < count; ++i)
    detail::send(self, actor, small_numbers<std::int32_t>(i % 7 + 1));
  for (std::size_t i = 0; i < count; ++i) {
    caf::expected<int_list> answer{int_list{}};
    self->receive([&](int_list& values) { answer = std::move(values); },
                  [&](caf::error& error) { answer = std::move(error); });
    require_equal(sound(std::move(answer)), plus(small_numbers<std::int32_t>(i % 7 + 1), 1));
  }
}

void try_pipeline(host& on) {
  using resident = buffer<std::int32_t>;
  const auto first = sound(on.mgr().spawn(step_source, "next", in_out<std::int32_t, resident>{}));
  const auto second = sound(on.mgr().spawn(step_source, "next", in_out<resident, std::int32_t>{}));
  const auto values = small_numbers<std::int32_t>(1031);
  require_equal(reply(sound(on.mgr().spawn(chain(first, second))), values), plus(values, 2));
}

void try_replay(host& on) {
  const auto values = small_numbers<std::int32_t>(1031);
  const auto memory = sound(on.mgr().make_buffer(values));
  const auto code = sound(on.mgr().build(step_source));
  recording<> steps;
  for (int i = 0; i < 20; ++i)
    sound(steps.launch(code, "next", nd_range{.global = {values.size()}}, memory));
  const auto actor = sound(on.mgr().spawn(steps.finish()));
  for (int i = 0; i < 3; ++i)
    reply(actor, launch{});
  require_equal(sound(memory.read()), plus(values, 60));
}

void try_images(host& on) {
  auto pixels =
      sound(on.mgr().make_host_image({{17, 5}, {channel_order::rgba, channel_type::unorm8}}));
  std::vector<std::byte> mirrored(pixels.bytes().size());
  for (std::size_t i = 0; i < mirrored.size(); ++i)
    mirrored[i] = pixels.bytes()[i / 68 * 68 + (16 - i % 68 / 4) * 4 + i % 4] =
        static_cast<std::byte>(i);
  const auto actor = sound(on.mgr().spawn(
      "kernel void mirror(read_only image2d_t from, sampler_t how, write_only image2d_t to) {"
      "  const int x = get_global_id(0), y = get_global_id(1);"
      "  write_imagef(to, (int2)(x, y), read_imagef(from, how, (int2)(16 - x, y))); }",
      "mirror", in<host_image>{}, fixed{sampler{}}, out<host_image>{}));
  require_equal(reply(actor, pixels).bytes(), mirrored);
}

void try_long_loops(host& on) {
  constexpr std::uint32_t turns = 1'000'000;
  const auto actor = sound(on.mgr().spawn(
      "kernel void stir(global uint* x, uint turns) {"
      "  uint own = x[0]; for (uint i = 0; i < turns; ++i) own = (own ^ own >> 7) * 69069 + i;"
      "  x[0] = own; }",
      "stir", in_out<std::uint32_t>{}, fixed{turns}));
  std::uint32_t wanted = 1;
  for (std::uint32_t i = 0; i < turns; ++i)
    wanted = (wanted ^ wanted >> 7) * 69069 + i;
  using words = std::vector<std::uint32_t>;
  require_equal(reply(actor, words{1}), words{wanted});
}

/// The second manager takes the program from the cache on disk.
void try_cached_program(host& on) {
  const auto chosen = std::to_string(sound(on.mgr().default_device()).index);
  for (int turn = 0; turn < 2; ++turn) {
    const manager own{on.system(), chosen};
    const auto actor = sound(own.spawn(step_source, "next", in_out<std::int32_t>{}));
    require_equal(reply(actor, int_list{4}), int_list{5});
  }
}

} // namespace

std::vector<trial> transfer_trials() {
  return {{"vectors", try_vectors},
          {"host arrays", try_host_arrays},
          {"buffers", try_buffers},
          {"merged requests", try_merging},
          {"pipelines", try_pipeline},
          {"replays", try_replay},
          {"images", try_images},
          {"long loops", try_long_loops},
          {"cached programs", try_cached_program}};
}

} // namespace compute::cli
