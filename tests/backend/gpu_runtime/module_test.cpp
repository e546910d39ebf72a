// Loading the module, choosing a GPU, and the cache of compiled kernels.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/backend/gpu_runtime/emulated.h"

namespace tarry {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

bool is_loaded(const std::string& library) {
  std::ifstream maps("/proc/self/maps");
  return std::string(std::istreambuf_iterator<char>(maps), {}).find(library) != std::string::npos;
}

RANKS_TEST(TheModule, IsLoadedOnlyWhenAGpuIsAskedFor, 2) {
  join();
  values(dist::all_reduce(of({1}) + 1));
  EXPECT_FALSE(is_loaded("libtarry_cuda"));
  EXPECT_TRUE(cuda::is_available());
  EXPECT_TRUE(is_loaded("libtarry_cuda"));
}

void expect_no_gpu(const char* gpus, const char* cause) {
  test::expect_ranks_pass({.ranks = 1, .environment = {{"TARRY_STAND_IN_GPUS", gpus}}}, [&] {
    EXPECT_FALSE(cuda::is_available());
    EXPECT_THAT([] { ones({1}, kCUDA); }, throws(cause));
    EXPECT_EQ(values(of({1}) + 1), Values({2}));
  });
}

TEST(TheModule, NamesWhatIsMissing) {
  expect_no_gpu("-1", "no NVIDIA driver is installed");
  expect_no_gpu("0", "the NVIDIA driver finds no GPU");
}

RANKS_TEST(AProcess, TakesTheGpuOfItsLocalRankAndNoOther, 2) {
  EXPECT_THAT([] { ones({1}, Device("cuda:8")); }, throws("there is no cuda:8"));
  EXPECT_EQ(on_gpu({1}).device(), Device(kCUDA, test::rank()));
  EXPECT_THAT([] { ones({1}, Device("cuda:5")); }, throws("a process drives one GPU"));
}

class KernelCache : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder_); }

  // Gives each rank's output, which ends with how many kernels it compiled.
  std::vector<std::string> run(int ranks, const fs::path& cache) const {
    const test::JobOutcome job =
        test::run_ranks({.ranks = ranks, .environment = {{"TARRY_CACHE_DIR", cache}}}, [] {
          EXPECT_EQ(values(on_gpu({1, 2}) + 1), Values({2, 3}));
          std::printf("compiled %ld\n", calls("nvrtcCompileProgram"));
        });
    EXPECT_EQ(job.statuses, std::vector(ranks, 0)) << job.output;
    return job.outputs;
  }

  std::vector<fs::path> entries() const {
    std::error_code missing;  // A rank replays the test with a folder of its own.
    return {fs::directory_iterator(folder_ / "kernels-v1", missing), {}};
  }

  const fs::path folder_ = fs::temp_directory_path() / ("tarry-cache-" + std::to_string(getpid()));
};

TEST_F(KernelCache, RanksThatRaceLeaveOneWholeEntry) {
  run(4, folder_);
  EXPECT_THAT(run(1, folder_)[0], HasSubstr("compiled 0"));
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(KernelCache, ADamagedEntryIsCompiledAgain) {
  using Damage = void (*)(const fs::path&);
  const Damage damages[] = {
      [](const fs::path& entry) { fs::resize_file(entry, 0); },
      [](const fs::path& entry) { fs::resize_file(entry, fs::file_size(entry) / 2); },
      [](const fs::path& entry) { std::fstream(entry).seekp(1000) << "damage"; }};
  run(1, folder_);
  for (const Damage damage : damages) {
    for (const fs::path& entry : entries()) damage(entry);
    EXPECT_THAT(run(1, folder_)[0], HasSubstr("compiled 1"));
  }
  EXPECT_THAT(run(1, folder_)[0], HasSubstr("compiled 0"));
}

TEST_F(KernelCache, AFolderThatCannotBeWrittenIsOnlyAWarning) {
  EXPECT_THAT(run(1, "/dev/null")[0], HasSubstr("cannot write to /dev/null/kernels-v1"));
}

}  // namespace
}  // namespace tarry
