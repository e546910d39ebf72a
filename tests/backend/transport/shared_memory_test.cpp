#include <sys/resource.h>
#include <sys/stat.h>

#include "backend/transport/mesh.h"
#include "backend/transport/shm/shm_transport.h"
#include "tests/backend/transport/fixtures.h"
#include "tests/support/sanitizers.h"

namespace tarry::backend {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// Lowers a limit of this process for a while.
class Limit {
 public:
  Limit(int resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &before_);
    const rlimit lowered{value, before_.rlim_max};
    EXPECT_EQ(setrlimit(resource, &lowered), 0);
  }
  ~Limit() { setrlimit(resource_, &before_); }
  Limit(const Limit&) = delete;
  Limit& operator=(const Limit&) = delete;

 private:
  int resource_;
  rlimit before_{};
};

// Too little for a group of three.
rlim_t tight_value(int resource) {
  if (resource == RLIMIT_AS) return (process_status("VmSize:") + 8192) * 1024;
  return resource == RLIMIT_FSIZE ? 1 << 20 : 3;
}

TEST(SharedMemory, ThatCannotBeHadIsOneErrorOnEveryRank) {
  SKIP_UNDER_SANITIZER("the limits would starve the sanitizer too");
  const struct {
    int resource;
    int rank;
    const char* error;
    const char* cause;
  } cases[] = {{RLIMIT_FSIZE, 0, "rank 0 cannot create", "ulimit -f"},
               {RLIMIT_NOFILE, 0, "rank 0 cannot create", "Too many open files"},
               {RLIMIT_NOFILE, 2, "rank 2 cannot receive", "Too many open files"},
               {RLIMIT_AS, 1, "rank 1 cannot map", "Cannot allocate memory"}};
  for (const auto& each : cases) {
    test::expect_ranks_pass({.ranks = 3}, [&] {
      const World world;
      const std::string error = error_of([&] {
        std::optional<Limit> limit;
        if (world.rank == each.rank) limit.emplace(each.resource, tight_value(each.resource));
        world.barrier();
        world.job->connect(1, {0, 1, 2})->run({.op = &ir::ops::barrier});
      });
      EXPECT_THAT(error, AllOf(HasSubstr(each.error), HasSubstr("the shared memory of group 1"),
                               HasSubstr(each.cause), HasSubstr("TARRY_TRANSPORT=gloo")));
    });
  }
}

TEST(SharedMemory, IsNotNeededWithGloo) {
  test::expect_ranks_pass(job_of(Shape::kGloo, 2), [] {
    const Limit limit(RLIMIT_FSIZE, tight_value(RLIMIT_FSIZE));
    const World world;
    std::vector<float> values(1 << 20, 1);
    world.transport->run(sum_of(values));
    EXPECT_EQ(values.back(), 2);
    EXPECT_EQ(process_status("RssShmem:"), 0);
    world.control.leave();
  });
}

RANKS_TEST(SharedMemory, IsPrivateToTheUser, 2) {
  Mesh mesh(Settings::from_environment());
  if (mesh.rank() == 0) {
    shm::connect(mesh, 0, {0, 1});
  } else {
    const Message message = mesh.receive_file(0, 0, "the memory").value_or(Message());
    struct stat status {};
    EXPECT_EQ(fstat(message.file.get(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0600);
  }
  mesh.leave();
}

}  // namespace
}  // namespace tarry::backend
