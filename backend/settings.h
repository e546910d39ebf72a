// Everything that Tarry takes from the environment. docs/execution.md describes each variable.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tarry::backend {

// How many nodes the launcher says that a job has.
enum class Nodes : uint8_t { kUnknown, kOne, kSeveral };

struct Settings {
  // From these variables, or their like under another launcher.
  int rank = 0;                   // RANK
  int world_size = 1;             // WORLD_SIZE
  int local_rank = 0;             // LOCAL_RANK
  Nodes nodes = Nodes::kUnknown;  // LOCAL_WORLD_SIZE
  std::string job;                // TARRY_JOB, or else MASTER_PORT: tells jobs apart.
  std::string master_address;     // MASTER_ADDR
  int master_port = 0;            // MASTER_PORT
  bool master_is_store = false;   // TORCHELASTIC_USE_AGENT_STORE: torchrun holds that port.
  std::string launcher;           // TARRY_LAUNCHER: the name of the `tarry launch` on this node.

  std::string interface;  // TARRY_INTERFACE, or else GLOO_SOCKET_IFNAME
  std::string host;       // TARRY_HOST

  bool force_gloo = false;              // TARRY_TRANSPORT=gloo
  bool check_call_sites = false;        // TARRY_CHECK_CALL_SITES
  bool check_replicas = false;          // TARRY_CHECK_REPLICAS
  std::optional<int64_t> bucket_bytes;  // TARRY_BUCKET_KIB
  bool agreement = true;                // TARRY_AGREEMENT

  bool eager = false;                                            // TARRY_EAGER
  bool verify = false;                                           // TARRY_VERIFY
  std::string log_level = "warn";                                // TARRY_LOG
  std::chrono::milliseconds timeout = std::chrono::minutes(10);  // TARRY_TIMEOUT
  bool has_timeout = false;                                      // Whether that is set.
  int threads = 1;                                               // TARRY_THREADS
  int64_t overlap_bytes = int64_t{128} << 20;                    // TARRY_OVERLAP_MIB
  std::vector<std::string> skipped_passes;                       // TARRY_SKIP_PASSES
  bool tf32 = false;                                             // TARRY_TF32
  bool profile = false;                                          // TARRY_PROFILE
  std::string dump_folder;                                       // TARRY_DUMP
  std::string cache_folder;  // TARRY_CACHE_DIR, or else the user's cache; empty if there is none.

  // Throws an Error that names the variable if a value makes no sense.
  static Settings from_environment();
};

}  // namespace tarry::backend
