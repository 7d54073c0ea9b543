#pragma once

#include "eval/eval_input.hpp"
#include "load.hpp"

#include "language/arrays/host_arrays.hpp"

namespace compute::cli {

/// A checked script of whole arrays, with its data.
class array_job {
public:
  /// Checks the script and the shapes, and prints any notices.
  array_job(const eval_input& given, const std::string& reduction,
            std::vector<lang::wanted_output> outputs);

  std::vector<files::array> run_on_host() const;

  /// Arrays that the device cannot hold go through it in parts.
  std::vector<files::array> run_on_device(host& on) const;

  /// Has clients send the inputs. The arrays from `--let` are constants.
  std::vector<files::array> run_under_load(host& on, bool batching, const load_options& load,
                                           std::optional<load_run>& clients) const;

  std::string explain(host& on) const;

private:
  std::vector<bool> inputs_alone() const;
  std::optional<std::vector<lang::host_value>> run_in_parts(host& on) const;

  expr::script code_;
  std::size_t inputs_;
  lang::array_environment environment_;
  std::vector<lang::host_view> bound_;
  lang::graph graph_;
};

/// Prints the notices about a script that runs for each element.
void notice_doubts(const eval_input& given);

} // namespace compute::cli
