#pragma once

#include <map>
#include <string>
#include <vector>

namespace compute::bench {

/// More figures of a row, such as `flops`, `bytes`, `size` or `error`.
using notes = std::map<std::string, double>;

struct row {
  std::string name;
  std::string device;
  std::string baseline;
  double seconds;
  /// Zero for a row that is compared with nothing.
  double baseline_seconds;
  double target;
  notes extra;
};

/// Prints rows: a table as they come, or a JSON list at the end.
class report {
public:
  explicit report(bool as_json) : as_json_{as_json} {}

  void add(row next);

  void finish() const;

  bool empty() const noexcept { return rows_.empty(); }

private:
  bool as_json_;
  std::vector<row> rows_;
};

} // namespace compute::bench
