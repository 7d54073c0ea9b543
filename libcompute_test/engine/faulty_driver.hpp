#pragma once

#include <cstddef>
#include <string>

/// A layer between the library and the OpenCL loader that counts objects and makes calls fail.
namespace test::faulty_driver {

/// Makes the call with this number, counted from now, fail at once with `status`.
void fail_call(std::size_t number, int status);

/// Makes the event with this number, counted from now, report a failure when it has ended.
void fail_event(std::size_t number);

/// Makes all commands of the queues that exist fail from now on. If `for_good`, no new context can
/// be created either.
void lose_contexts(bool for_good);

/// Makes all commands fail in the queue that has last written to a buffer.
void lose_queue_of_last_write();

/// While `on`, platforms have another name, so that the library knows none of their quirks.
void disguise(bool on);

/// Ends the faults. Returns the name of the call that was made to fail, or nothing if it did
/// not come to that.
std::string repair();

/// Returns the number of references to OpenCL objects that are held.
std::ptrdiff_t references();

} // namespace test::faulty_driver
