// The subcommands that read dumps.
#pragma once

#include <memory>

namespace CLI {
class App;
}

namespace tarry::cli {

inline constexpr int kWrongCall = 2;  // Or an input that cannot be read.

// The one that is called sets `status`. The result holds their options, and must outlive the parse.
[[nodiscard]] std::shared_ptr<void> add_inspections(CLI::App& app, int& status);

}  // namespace tarry::cli
