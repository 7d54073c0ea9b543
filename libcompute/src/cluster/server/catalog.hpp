#pragma once

#include "actors/manager/manager_core.hpp"
#include "cluster/group/executor.hpp"
#include "cluster/server/client_terms.hpp"
#include "cluster/server/manifest.hpp"
#include "cluster/wire/orders.hpp"
#include "compute/cluster/publish.hpp"

namespace compute::detail {

/// An actor as a server runs it for a client.
struct served_actor {
  std::shared_ptr<executor> runs;
  actor_forms forms{};
  wire::spawned facts{};
};

/// What a server lets its clients do. Any thread may use it. The calls block, and throw `failure`.
class catalog {
public:
  enum class scope : std::uint8_t {
    published,  ///< The published actors alone.
    registered, ///< The devices, for built-in algorithms and registered kernels.
    source,     ///< The devices, for anything.
  };

  catalog(std::shared_ptr<manager_core> manager, scope allowed, limits bounds);

  catalog(const catalog&) = delete;
  catalog& operator=(const catalog&) = delete;

  /// Registers the kernels of a file, before any client comes. Each needs a manifest.
  void add_file(const std::string& path, const std::map<std::string, manifest_text>& manifests);

  void add_actor(const std::string& name, served_actor what);

  const wire::welcome& welcome() const noexcept { return welcome_; }

  /// Returns the device of some index. It does not block.
  std::shared_ptr<engine> device_at(std::size_t index) const;

  wire::built build(const wire::source_order& order);

  served_actor spawn(const wire::spawn_order& order, const client_terms& granted);

  const std::shared_ptr<manager_core> core;
  const scope allows;
  const limits per_client;
  thread_pool builders{4};
  thread_pool allocators{2};

private:
  /// Texts from `snapshot::portable_texts`, in the form that a build takes.
  struct unpacked {
    explicit unpacked(const std::vector<std::string>& texts);

    std::shared_ptr<const built_program>
    build(manager_core& on, const std::shared_ptr<engine>& device, build_options options) const;

    std::string main;
    std::shared_ptr<const std::filesystem::path> headers;
  };

  struct registered_file {
    /// As they were read, without the names of their files.
    std::vector<std::string> texts;
    unpacked code;
    std::map<std::string, std::shared_ptr<const manifest>> manifests;
  };

  /// Returns the registered file that stands for a client's source, or null if it may bring its
  /// own.
  const registered_file* stand_in_for(const wire::source_order& order) const;
  const registered_file& file_with(const std::string& kernel) const;

  served_actor spawn(const wire::kernel_order& order, const client_terms& granted);
  served_actor spawn(const wire::algorithm_order& order, const client_terms& granted);
  served_actor spawn(const wire::published_order& order, const client_terms& granted);
  void require_devices() const;

  wire::welcome welcome_;
  std::vector<registered_file> files_;
  std::mutex mutex_;
  std::map<std::string, served_actor> published_;
};

/// Returns an error of any category as a failure.
failure to_failure(const caf::error& error);

} // namespace compute::detail
