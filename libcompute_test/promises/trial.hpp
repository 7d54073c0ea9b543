#pragma once

#include "cluster/kernels.hpp"

#include "cluster/server/server_core.hpp"
#include "compute/cluster.hpp"
#include "support/busy_device.hpp"

namespace test {

/// The kinds of actor. Each adds two arrays, and refuses a second one that is too short.
enum class kind : std::uint8_t {
  kernel,
  built_in,
  transform,
  fused,
  with_function,
  replay,
  group,
  node
};

/// A manager with two devices, and a server that runs in another actor system of this process.
struct world {
  /// If `trace` is not empty, each manager writes a trace beside that path.
  explicit world(const std::string& trace = {});

  test_system serving;
  detail::server_core server;
  test_system near;
  std::optional<manager> owner;
};

/// Keeps all devices that a world's actors use busy, as a long kernel does, for its lifetime.
class busy_devices {
public:
  explicit busy_devices(const world& on);

private:
  busy_device first_;
  busy_device second_;
  busy_device served_;
};

/// What is thrown when an actor does not do what was promised.
struct broken_promise : std::runtime_error {
  using runtime_error::runtime_error;
};

void expect(bool holds, const std::string& what);

/// A sender, which tries one promise on one kind of actor. Its checks throw `broken_promise`.
class trial {
public:
  trial(world& where, kind tested);

  trial(const trial&) = delete;
  trial& operator=(const trial&) = delete;

  /// Ends the actor, so that it leaves nothing to the next trial.
  ~trial();

  /// Spawns a fresh actor, which gets the requests from now on.
  void spawn(const limits& bounds = {});

  /// Sends a request whose answer is `size` numbers from `first` on.
  void send(std::size_t size, std::int32_t first, const ticket& control = {});

  void send_bad(bool anonymously = false);

  /// Sends a message that no actor takes.
  void send_nonsense();

  /// Returns the next message.
  caf::expected<ints> next();

  void expect_result(std::size_t size, std::int32_t first);
  void expect_error(errc code);
  void expect_soon(const std::function<bool()>& holds, const std::string& otherwise) const;

  /// Checks that no answer is waiting, and that the actor has taken all earlier requests.
  void expect_nothing();

  const manager& owner() const { return on.owner.value(); }

  world& on;
  const kind is;
  /// The group or the node, or else the default device.
  target place;
  caf::scoped_actor self;
  caf::actor actor;

private:
  void post(ints x, ints y, const ticket& control, bool anonymously);

  /// An answer that takes longer counts as missing.
  static constexpr std::chrono::minutes patience{2};
};

} // namespace test
