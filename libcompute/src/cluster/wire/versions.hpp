#pragma once

#include "cluster/wire/orders.hpp"

/// The handshake, and the bodies that differ between the versions. From version 2 on, those of
/// `spawn` and `call` end with named options. The receiver refuses one that it does not know, by
/// name.

namespace compute::detail::wire {

/// Returns a client's handshake.
bytes encode_hello();

/// Returns the version to speak with the client that has sent `hello`, if there is one.
std::optional<std::uint64_t> choose_version(std::span<const std::byte> hello);

/// Reads a server's greeting, and returns the version that it has chosen. Throws if this release
/// lacks it.
std::uint64_t read_choice(reader& from);

/// These leave out the hints that `version` cannot express, and throw `unsupported` for all else.
bytes encode_spawn(const spawn_order& order, std::uint64_t version, const spawn_hints& hints = {});
bytes encode_call(const call_order& order, std::uint64_t version);

std::pair<spawn_order, spawn_hints> decode_spawn(std::span<const std::byte> body,
                                                 std::uint64_t version);
call_order decode_call(std::span<const std::byte> body, std::uint64_t version);

} // namespace compute::detail::wire
