#include "backend/launchers.h"

#include <sys/socket.h>
#include <unistd.h>

#include "backend/variables.h"

namespace tarry::backend {
namespace {

constexpr int kMaxRanks = 1 << 20;
constexpr int kDefaultPort = 29500;

// What a launcher says. The user's TARRY_JOB, MASTER_ADDR and MASTER_PORT go over it.
struct Place {
  int rank = 0;
  int world_size = 1;
  int local_rank = 0;
  Nodes nodes = Nodes::kUnknown;
  std::string job = {};
  std::string master_address = {};
  int master_port = kDefaultPort;
};

std::string text_of(const char* name) { return std::string(variable(name).value_or("")); }

std::optional<Place> read_ranks(const char* size_name, const char* rank_name,
                                const char* local_rank_name, const char* local_size_name) {
  const auto size = number(size_name, 1, kMaxRanks);
  if (!size) return std::nullopt;
  const auto rank = number(rank_name, 0, *size - 1);
  if (!rank && *size > 1)
    fail("settings", "{} is {}, but {} is not set", size_name, *size, rank_name);
  Place place{.rank = rank.value_or(0), .world_size = *size};
  place.local_rank = number(local_rank_name, 0, kMaxRanks).value_or(place.rank);
  if (local_size_name == nullptr) return place;
  if (const auto local_size = number(local_size_name, 1, kMaxRanks)) {
    place.nodes = *local_size < *size ? Nodes::kSeveral : Nodes::kOne;
  }
  return place;
}

// `tarry launch`, torchrun, or the user's own script.
std::optional<Place> from_torch_variables() {
  std::optional<Place> place = read_ranks("WORLD_SIZE", "RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE");
  // The run id is "none" unless the user gives one. The restart count will not do as a part of the
  // name: each node counts only its own workers' failures.
  if (const auto run = variable("TORCHELASTIC_RUN_ID"); place && run) {
    place->job = fmt::format("{}-{}", *run, text_of("MASTER_PORT"));
  }
  return place;
}

std::optional<Place> from_open_mpi() {
  std::optional<Place> place =
      read_ranks("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
                 "OMPI_COMM_WORLD_LOCAL_SIZE");
  if (!place) return std::nullopt;
  place->job = variable("PMIX_NAMESPACE").value_or(text_of("OMPI_MCA_ess_base_jobid"));
  return place;
}

// MPICH names no job, but one proxy starts all the ranks of a node. Under a wrapper script it is
// not the parent, but still the other end of PMI_FD.
pid_t mpich_proxy() {
  ucred peer{};
  socklen_t size = sizeof peer;
  const int socket = number("PMI_FD", 0, INT32_MAX).value_or(-1);
  const bool is_known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.pid > 0 ? peer.pid : getppid();
}

std::optional<Place> from_mpich() {
  std::optional<Place> place =
      read_ranks("PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALNRANKS");
  if (place && place->nodes == Nodes::kOne) place->job = fmt::format("mpich-{}", mpich_proxy());
  return place;
}

// "node01" from "node[01-04,07],gpu3", and "r1n5" from "r[1-2]n[5,6]".
std::string first_host(const char* list_name) {
  const std::string list = text_of(list_name);
  std::string host;
  for (size_t i = 0; i < list.size() && list[i] != ','; ++i) {
    if (list[i] != '[') {
      host += list[i];
      continue;
    }
    const size_t end = list.find(']', i);
    const size_t digits = list.find_first_not_of("0123456789", i + 1) - (i + 1);
    if (end == std::string::npos || digits == 0) {
      fail("settings", "{} is \"{}\", which is not a list of hosts", list_name, list);
    }
    host += list.substr(i + 1, digits);
    i = end;
  }
  return host;
}

// A batch script has SLURM_PROCID and SLURM_NTASKS too, though it runs once. Only srun makes steps.
std::optional<Place> from_slurm() {
  constexpr int64_t kFirstSpecialStep = 0xfffffff0;  // Such as the shell of salloc.
  const auto step = number<int64_t>("SLURM_STEP_ID", INT32_MIN, UINT32_MAX);
  if (!step || *step < 0 || *step >= kFirstSpecialStep) return std::nullopt;
  const auto either = [](const char* own, const char* of_job) {
    return variable(own) ? own : of_job;
  };
  std::optional<Place> place = read_ranks(either("SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"),
                                          "SLURM_PROCID", "SLURM_LOCALID", nullptr);
  if (!place) return std::nullopt;
  if (const auto nodes = number(either("SLURM_STEP_NUM_NODES", "SLURM_NNODES"), 1, kMaxRanks)) {
    place->nodes = *nodes > 1 ? Nodes::kSeveral : Nodes::kOne;
  }
  const int64_t job = number<int64_t>("SLURM_JOB_ID", 0, UINT32_MAX).value_or(0);
  place->job = fmt::format("slurm-{}.{}", job, *step);
  place->master_address = first_host(either("SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST"));
  // Below the ports that Linux hands out, and apart for neighbouring jobs and steps.
  place->master_port = static_cast<int>(20000 + (job * 101 + *step) % 9000);
  return place;
}

// The innermost launcher wins: srun may start mpirun's daemons, and either may start torchrun.
Place from_any_launcher() {
  if (variable("RANK")) {
    if (const auto place = from_torch_variables()) return *place;
  }
  if (const auto place = from_open_mpi()) return *place;
  // srun can set PMI_RANK too, but not MPICH's own variables.
  if (!variable("MPI_LOCALNRANKS")) {
    if (const auto place = from_slurm()) return *place;
  }
  if (const auto place = from_mpich()) return *place;
  if (const auto place = from_torch_variables()) return *place;
  // A program may give c10d a size from elsewhere, so only init_process_group() objects to this.
  return {.rank = number("RANK", 0, kMaxRanks).value_or(0)};
}

}  // namespace

void read_place_in_job(Settings& settings) {
  const Place place = from_any_launcher();
  settings.rank = place.rank;
  settings.world_size = place.world_size;
  settings.local_rank = number("LOCAL_RANK", 0, kMaxRanks).value_or(place.local_rank);
  settings.nodes = place.nodes;
  settings.master_address = variable("MASTER_ADDR").value_or(place.master_address);
  settings.master_port = place.master_port;
  // On one node the port is at most a name.
  if (place.world_size > 1 && place.nodes != Nodes::kOne && !settings.master_address.empty()) {
    settings.master_port = number("MASTER_PORT", 1, 65535).value_or(place.master_port);
  }
  settings.master_is_store = variable("TORCHELASTIC_USE_AGENT_STORE") == "True";
  settings.launcher = text_of("TARRY_LAUNCHER");

  settings.job = variable("TARRY_JOB").value_or(place.job);
  if (settings.job.empty()) settings.job = text_of("MASTER_PORT");
  if (settings.job.empty() && !settings.master_address.empty()) {
    settings.job = std::to_string(settings.master_port);
  }
}

}  // namespace tarry::backend
