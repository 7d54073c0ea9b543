// Other nodes on loopback, and groups of this machine's devices.

#include "client.hpp"
#include "server_process.hpp"

#include "compute/cluster.hpp"
#include "compute/std_vectors.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/io/middleman.hpp>

#include <numeric>

#include <netinet/in.h>
#include <sys/socket.h>

namespace compute::bench {

namespace {

using word = std::uint32_t;
using word_array = host_array<word>;
using word_vector = std::vector<word>;

constexpr auto cluster_source = R"(
  kernel void bump(global uint* x) { x[get_global_id(0)] += 1; }

  kernel void churn(global uint* x, uint rounds) {
    uint value = x[get_global_id(0)];
    for (uint i = 0; i < rounds; ++i)
      value = (value ^ (value >> 7)) * 1664525u + 1013904223u;
    x[get_global_id(0)] = value;
  }
)";

/// An actor system with CAF's I/O module. The benchmark's own has none.
struct networked {
  static caf::actor_system_config& prepared(caf::actor_system_config& config) {
    setup_cluster(config);
    return config;
  }

  explicit networked(const run& on) : mgr{system, std::to_string(on.info.index)} {}

  caf::actor_system_config config;
  caf::actor_system system{prepared(config)};
  manager mgr;
};

std::vector<std::string> serving(const run& on) {
  return {"--allow-source", "--device", std::to_string(on.info.index)};
}

/// Sends one array to and fro, and counts how often.
template <class Array>
struct bumped {
  explicit bumped(Array first) : values{std::move(first)} {
    std::iota(values.begin(), values.end(), 0U);
  }

  timer through(caf::actor_system& system, const actor_of<Array(Array)>& bump) {
    return requests<Array>(
        system, bump, [this](std::size_t) { return std::tuple{std::move(values)}; },
        [this](std::size_t, Array reply) {
          values = std::move(reply);
          ++trips;
        });
  }

  void check() const {
    auto expected = trips;
    require(std::all_of(values.begin(), values.end(), [&](word x) { return x == expected++; }),
            "an element is wrong");
  }

  Array values;
  word trips = 0;
};

void small_request(run& on) {
  const std::string name = "remote 4 KiB request";
  if (!on.wants(name))
    return;
  const server_process process{serving(on)};
  networked here{on};
  networked there{on};
  const auto echo = there.system.spawn(
      [](int) -> caf::behavior { return {[](std::string& text) { return std::move(text); }}; }, 0);
  const auto port = value_of(there.system.middleman().publish(echo, 0, "127.0.0.1"));
  std::string text(4096, 'x');
  const auto echoes = requests<std::string>(
      here.system, value_of(here.system.middleman().remote_actor("127.0.0.1", port)),
      [&](std::size_t) { return std::tuple{std::move(text)}; },
      [&](std::size_t, std::string reply) { text = std::move(reply); });
  const auto bump_on = [&](target where) {
    return value_of(here.mgr.spawn(cluster_source, "bump", in_out<word>{}, where));
  };
  bumped far{word_vector(1024)};
  bumped near{word_vector(1024)};
  const auto local = near.through(here.system, bump_on({}));
  on.compare(name, far.through(here.system, bump_on(value_of(connect(here.mgr, process.address)))),
             {{"CAF echo + local request",
               [&](std::size_t count) { return echoes(count) + local(count); }, 1.25},
              {"CAF echo", echoes}},
             [&](notes&) { far.check(); });
  caf::anon_send_exit(echo, caf::exit_reason::user_shutdown);
}

/// Two ends of a TCP connection on loopback.
class plain_tcp {
public:
  plain_tcp() {
    const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in place{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto* const address = reinterpret_cast<sockaddr*>(&place);
    socklen_t size = sizeof place;
    const bool connected = ::bind(listener, address, size) == 0 && ::listen(listener, 1) == 0 &&
                           ::getsockname(listener, address, &size) == 0 &&
                           ::connect(near_, address, size) == 0;
    far_ = connected ? ::accept(listener, nullptr, nullptr) : -1;
    ::close(listener);
    require(far_ >= 0, "cannot connect on loopback");
  }

  plain_tcp(const plain_tcp&) = delete;
  plain_tcp& operator=(const plain_tcp&) = delete;

  ~plain_tcp() {
    ::close(near_);
    ::close(far_);
  }

  void copy(std::span<const word> from, std::span<word> to) const {
    const auto bytes = static_cast<ssize_t>(from.size_bytes());
    auto sent = std::async(std::launch::async,
                           [&] { return ::send(near_, from.data(), from.size_bytes(), 0); });
    require(::recv(far_, to.data(), to.size_bytes(), MSG_WAITALL) == bytes && sent.get() == bytes,
            "the TCP copy has failed");
  }

private:
  int near_ = ::socket(AF_INET, SOCK_STREAM, 0);
  int far_ = -1;
};

void large_array(run& on, const std::string& name, std::size_t bytes) {
  if (!on.wants(name))
    return;
  const server_process process{serving(on)};
  networked here{on};
  const auto far = value_of(connect(here.mgr, process.address));
  const auto count = bytes / sizeof(word);
  bumped array{value_of(here.mgr.make_host_array<word>(count, far))};
  const auto bump = value_of(here.mgr.spawn(cluster_source, "bump", in_out<word_array>{}, far));
  const plain_tcp tcp;
  // One call of the system copies less than 2 GiB.
  constexpr std::size_t part = 64 << 20;
  auto from = value_of(here.mgr.make_host_array<word>(part));
  auto to = value_of(here.mgr.make_host_array<word>(part));
  const auto there_and_back = [&] {
    for (std::size_t done = 0; done < count; done += part) {
      tcp.copy(from, to);
      tcp.copy(to, from);
    }
  };
  std::fill(from.begin(), from.end(), 1U);
  on.compare(name, array.through(here.system, bump),
             {{"TCP copy, both ways", timed(there_and_back), 2}}, [&](notes& extra) {
               array.check();
               extra["bytes"] = 2 * static_cast<double>(bytes);
             });
}

void two_servers(run& on) {
  const std::string name = "remote requests on two one-core servers";
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<std::size_t> cores;
  for (std::size_t i = 0; i < CPU_SETSIZE; ++i)
    if (CPU_ISSET(i, &allowed))
      cores.push_back(i);
  if (!on.wants(name) || on.info.type != device_type::cpu || cores.size() < 2)
    return;
  const server_process first{serving(on), "0", cores.front()};
  const server_process second{serving(on), "0", cores.back()};
  networked here{on};
  const target one = value_of(connect(here.mgr, first.address));
  const auto both =
      value_of(here.mgr.make_group({one, value_of(connect(here.mgr, second.address))}));
  constexpr word rounds = 4'000'000;
  std::array<word_vector, 40> results;
  const auto burst_on = [&](target where) {
    return requests<word_vector>(
        here.system,
        value_of(here.mgr.spawn(cluster_source, "churn", in_out<word>{}, fixed{rounds}, where)),
        [](std::size_t i) { return std::tuple{word_vector{static_cast<word>(i)}}; },
        [&results](std::size_t i, word_vector reply) { results.at(i) = std::move(reply); },
        results.size());
  };
  const auto ours = burst_on(both);
  on.compare(name, ours, {{"one such server", burst_on(one), 1 / 1.8}}, [&](notes&) {
    ours(1);
    for (word i = 0; i < results.size(); ++i) {
      auto value = i;
      for (word round = 0; round < rounds; ++round)
        value = (value ^ (value >> 7)) * 1664525U + 1013904223U;
      require(results.at(i) == word_vector{value}, "a result is wrong");
    }
  });
}

/// Times an actor on all devices against the same on the default one.
template <class Reply, class Spawn, class Request, class Check>
void against_one_device(run& on, const std::string& name, Spawn spawn, const Request& request,
                        Check is_right) {
  Reply result{};
  const auto job_on = [&](target where) {
    return requests<Reply>(
        on.system, value_of(spawn(where)), [&request](std::size_t) { return request; },
        [&result](std::size_t, Reply reply) { result = std::move(reply); });
  };
  const auto ours = job_on(value_of(on.mgr.make_group(on.mgr.devices())));
  // The group times its first jobs in parts and whole.
  ours(4);
  on.compare(name, ours, {{"the default device", job_on({}), 1.05}}, [&](notes&) {
    ours(1);
    require(is_right(result), "the result is wrong");
  });
}

void groups(run& on) {
  if (on.mgr.devices().size() < 2)
    return;
  using reals = host_array<float>;
  const auto filled = [&](std::size_t count) {
    auto values = value_of(on.mgr.make_host_array<float>(count));
    std::fill(values.begin(), values.end(), 0.5F);
    return values;
  };
  if (const std::string name = "group matmul from the host"; on.wants(name)) {
    const std::size_t n = on.on_gpu() ? 4096 : 1024;
    const matrix<reals> a{filled(n * n), n, n};
    against_one_device<matrix<reals>>(
        on, name, [&](target where) { return on.mgr.spawn_matmul<reals>(where); }, std::tuple{a, a},
        [n](const matrix<reals>& c) {
          return std::count(c.data.begin(), c.data.end(), static_cast<float>(n) / 4) ==
                 static_cast<std::ptrdiff_t>(n * n);
        });
  }
  if (const std::string name = "group sum from the host"; on.wants(name))
    against_one_device<double>(
        on, name,
        [&](target where) { return on.mgr.spawn_reduce<reals, double>(reduce_op::sum, where); },
        std::tuple{filled(1 << 26)}, [](double sum) { return sum == 1 << 25; });
}

void measure_cluster(run& on) {
  small_request(on);
  large_array(on, "remote 256 MiB array", std::size_t{256} << 20);
  // This one needs 20 GiB of memory and minutes, so it runs only when it is named.
  if (on.filter.starts_with("remote 5"))
    large_array(on, "remote 5 GiB array", std::size_t{5} << 30);
  two_servers(on);
  groups(on);
}

const suite cluster_rows{80, measure_cluster};

} // namespace

} // namespace compute::bench
