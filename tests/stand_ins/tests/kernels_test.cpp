// Device code gives the right values on the emulator, and its faults are caught.
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <numeric>

#include "tests/stand_ins/tests/fixture.h"

namespace tarry::stand_in {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Params {
  int* data;
  int n;
};

constexpr const char* kPrelude = R"(
#include "ptx.cuh"
struct Params { int* data; int n; };
#define KERNEL(name) \
  extern "C" __global__ void __launch_bounds__(256) name(const __grid_constant__ Params p)
)";

constexpr const char* kPtx = R"(
__device__ inline float f16_to_float(unsigned short x) {
  float y; asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x)); return y;
}
__device__ inline unsigned short float_to_f16(float x) {
  unsigned short y; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y;
}
__device__ inline unsigned short float_to_bf16(float x) {
  unsigned short y; asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(y) : "f"(x)); return y;
})";

struct Built {
  nvrtcResult status;
  std::string log;
  std::string cubin;
};

Built build(const std::string& source, const char* architecture = "-arch=sm_90") {
  const char* const header = "ptx.cuh";
  const char* const options[] = {architecture, "--std=c++20", "--fmad=false"};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, (kPrelude + source).c_str(), "test.cu", 1, &kPtx, &header);
  Built built = {nvrtcCompileProgram(program, std::size(options), options), "", ""};
  size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  built.log.resize(size);
  nvrtcGetProgramLog(program, built.log.data());
  nvrtcGetCUBINSize(program, &size);
  built.cubin.resize(size);
  nvrtcGetCUBIN(program, built.cubin.data());
  nvrtcDestroyProgram(&program);
  return built;
}

class EmulatedKernels : public StandInTest {
 protected:
  ~EmulatedKernels() override { unsetenv(kCubinVariable); }

  cudaError_t load_cubin(const char* code) {
    return cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0);
  }

  // Each death test runs the test again in a new process, which finds the cubin in the environment.
  void load(const std::string& source) {
    if (const char* hex = std::getenv(kCubinVariable)) {
      for (; *hex != '\0'; hex += 2)
        cubin += static_cast<char>((hex[0] - 'a') << 4 | (hex[1] - 'a'));
    } else {
      const Built built = build(source);
      ASSERT_EQ(built.status, NVRTC_SUCCESS) << built.log;
      cubin = built.cubin;
      std::string text;
      for (const unsigned char byte : cubin) text += {char('a' + byte / 16), char('a' + byte % 16)};
      setenv(kCubinVariable, text.c_str(), 1);
    }
    ok(load_cubin(cubin.data()));
  }

  cudaKernel_t kernel(const char* name) {
    cudaKernel_t found = nullptr;
    ok(cudaLibraryGetKernel(&found, library, name));
    return found;
  }

  void launch(const char* name, dim3 grid, dim3 block, Params params,
              cudaStream_t stream = nullptr) {
    void* arguments[] = {&params};
    ok(cudaLaunchKernel(kernel(name), grid, block, arguments, 0, stream ? stream : first));
  }

  std::vector<int> results(int count) {
    finish();
    return {pinned, pinned + count};
  }

  static constexpr const char* kCubinVariable = "TARRY_TEST_CUBIN";
  std::string cubin;
  cudaLibrary_t library = nullptr;
};

TEST_F(EmulatedKernels, ComputeWithBarriersShufflesAndAtomics) {
  load(R"(
    KERNEL(sum) {
      static __shared__ int partial[8];
      int sum = 0;
      for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < p.n; i += gridDim.x * blockDim.x) sum += i;
      for (int flips = 16; flips > 0; flips /= 2) sum += __shfl_xor_sync(~0u, sum, flips);
      if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = sum;
      __syncthreads();
      if (threadIdx.x >= 8) return;
      sum = partial[threadIdx.x];
      for (int delta = 4; delta > 0; delta /= 2) sum += __shfl_down_sync(0xff, sum, delta, 8);
      if (threadIdx.x == 0) atomicAdd(p.data, sum);
    }
    KERNEL(lanes) {
      __shared__ alignas(16) int unwritten[4];
      const int lane = threadIdx.y * blockDim.x + threadIdx.x;
      if (lane == 99) unwritten[0] = 0;
      const int seen[] = {
          int(__shfl_up_sync(~0u, 1.0 * lane, 2)), __shfl_up_sync(~0u, lane, 6, 8),
          __shfl_down_sync(~0u, lane, 3, 8), __shfl_sync(~0u, lane, 9, 8),
          int(__ballot_sync(~0u, lane % 8 == 0)), __any_sync(~0u, lane == 31),
          __syncthreads_count(lane < 5), unwritten[0]};
      if (lane == 13) for (int i = 0; i < 8; ++i) p.data[i] = seen[i];
    })");
  *pinned = 0;
  launch("sum", 6, 256, {pinned, 5000});
  EXPECT_THAT(results(1), ElementsAre(4999 * 5000 / 2));
  launch("lanes", 1, {8, 4}, {pinned, 0});
  EXPECT_THAT(results(8), ElementsAre(11, 13, 13, 9, 0x01010101, 1, 5, -1));
}

TEST_F(EmulatedKernels, RoundToHalvesAndDoMathematics) {
  load(R"(
    KERNEL(halves) {
      const float values[] = {1 + 0x1p-11f, 1 + 0x3p-11f, 65519.f, -65520.f, 0x1p-25f, 0x3p-25f};
      int* out = p.data;
      for (const float value : values) *out++ = float_to_f16(value);
      *out++ = float_to_bf16(1 + 0x1p-8f);
      *out++ = float_to_bf16(1 + 0x3p-8f);
      *out = 0;
      for (int bits = 0; bits < 65536; ++bits) *out += float_to_f16(f16_to_float(bits)) == bits;
    }
    KERNEL(math) {
      float sine, cosine;
      sincospif(1.5f, &sine, &cosine);
      const float nan = __uint_as_float(0x7fc00000);
      const double values[] = {sine, cosine, 8 * rsqrtf(16), fma(2.0, 3.0, 4.0), fmaxf(nan, 2),
                               max(nan, 3.f), 1000 * erf(1.f), 1.0 * __umulhi(1u << 31, 10)};
      for (int i = 0; i < 8; ++i) p.data[i] = values[i];
    })");
  launch("halves", 1, 1, {pinned, 0});
  // All but the NaNs come back, and of those 0x7fff does.
  EXPECT_THAT(results(9),
              ElementsAre(0x3c00, 0x3c02, 0x7bff, 0xfc00, 0, 2, 0x3f80, 0x3f82, 65536 - 2046 + 1));
  launch("math", 1, 1, {pinned, 0});
  EXPECT_THAT(results(8), ElementsAre(-1, 0, 2, 10, 2, 3, 842, 5));
}

TEST_F(EmulatedKernels, RunEveryThreadOnceInRandomOrder) {
  load(R"(
    KERNEL(arrive) {
      const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
      p.data[1 + atomicAdd(p.data, 1)] = block * blockDim.x + threadIdx.x;
    })");
  *pinned = 0;
  launch("arrive", {2, 3, 2}, 70, {pinned, 0});
  std::vector<int> order = results(1 + 12 * 70);
  order.erase(order.begin());
  EXPECT_FALSE(std::is_sorted(order.begin(), order.end()));
  std::sort(order.begin(), order.end());
  std::vector<int> all(order.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(order, all);
}

TEST_F(EmulatedKernels, HaveTheirAccessesChecked) {
  load(R"(
    struct __align__(16) Four { int values[4]; };
    __device__ Four ones() { return {{1, 1, 1, 1}}; }
    KERNEL(bump) { p.data[threadIdx.x * p.n] += 1; }
    KERNEL(vector) { *reinterpret_cast<Four*>(p.data) = ones(); }
    struct __align__(16) Eight { int values[8]; };
    KERNEL(wide) { reinterpret_cast<Eight*>(p.data)[0] = reinterpret_cast<Eight*>(p.data)[p.n]; }
    KERNEL(divide) { *p.data /= p.n; })");
  int pageable = 0;
  EXPECT_BREACH("race: .*kernel bump", launch("bump", 1, 8, {device, 1}), download(second));
  EXPECT_BREACH("race: .*kernel vector", launch("vector", 1, 1, {device, 0}), download(second));
  EXPECT_BREACH("outside live memory", launch("bump", 1, 9, {device + kCount - 8, 1}));
  EXPECT_BREACH("outside live memory", launch("bump", 1, 8, {device - 1, 1}));
  EXPECT_BREACH("outside live memory", launch("bump", 1, 1, {&pageable, 1}));
  EXPECT_BREACH("misaligned access: it writes 16 bytes", launch("vector", 1, 1, {device + 2, 0}));
  EXPECT_BREACH("misaligned", launch("wide", 1, 1, {device + 2, 1}));
  EXPECT_BREACH("divides an integer by zero", launch("divide", 1, 1, {device, 0}));

  // Interleaved elements do not race.
  launch("bump", 1, 256, {device, 2});
  launch("bump", 1, 256, {device + 1, 2}, second);
  launch("vector", 1, 1, {device + kCount - 4, 0});
  finish();
  download(first);
  const std::vector<int> values = results(kCount);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0), 4 - (kCount - 512 - 4));
}

TEST_F(EmulatedKernels, MustUseBarriersProperly) {
  load(R"(
    KERNEL(rotate) {
      __shared__ int ring[64];
      int value = threadIdx.x;
      for (int turn = 0; turn < 2; ++turn) {
        ring[threadIdx.x] = value;
        if (p.n != 1) __syncthreads();
        value = ring[(threadIdx.x + 1) % 64];
        if (p.n != 2) __syncthreads();
      }
      p.data[threadIdx.x] = value;
    }
    KERNEL(in_turn) {
      __shared__ int cell;
      if (atomicAdd(p.data, 1) == p.n) cell = 0; else p.data[1] = cell;
    }
    KERNEL(barrier) { if (threadIdx.x < p.n) __syncthreads(); }
    KERNEL(shuffle) { if (threadIdx.x < p.n) __shfl_xor_sync(~0u, 1, 1); }
    KERNEL(diverge) {
      if (threadIdx.x < p.n) __syncthreads();
      else __syncthreads();
    })");
  EXPECT_BREACH("shared memory .* no barrier", launch("rotate", 1, 64, {pinned, 1}));
  EXPECT_BREACH("shared memory .* no barrier", launch("rotate", 1, 64, {pinned, 2}));
  EXPECT_BREACH("reads shared memory .* wrote", launch("in_turn", 1, 2, {device, -1}));
  EXPECT_BREACH("writes shared memory .* read", launch("in_turn", 1, 2, {device, 0}));
  EXPECT_BREACH("only some threads reach.* 63 wait for the block",
                launch("barrier", 1, 64, {{}, 63}));
  EXPECT_BREACH("only some threads reach.* 1 wait for their warp",
                launch("shuffle", 1, 64, {{}, 33}));
  EXPECT_BREACH("while others are at", launch("diverge", 1, 64, {{}, 32}));

  launch("barrier", 1, 64, {{}, 64});
  launch("shuffle", 1, 64, {{}, 32});
  launch("diverge", 1, 64, {{}, 0});
  launch("rotate", 1, 64, {pinned, 0});
  EXPECT_THAT(results(3), ElementsAre(2, 3, 4));
}

TEST_F(EmulatedKernels, AreLoadedAndLaunchedWithinLimits) {
  load(R"(KERNEL(bounded) {} extern "C" __global__ void unbounded() {})");
  EXPECT_BREACH("a grid of 0 x 1 x 1", launch("bounded", 0, 1, {}));
  EXPECT_BREACH("a grid of 1 x 65536 x 1", launch("bounded", {1, 65536}, 1, {}));
  EXPECT_BREACH("a block of 257 x 1 x 1", launch("bounded", 1, 257, {}));
  EXPECT_BREACH("a block of 32 x 33 x 1", launch("unbounded", 1, {32, 33}, {}));
  EXPECT_BREACH("unloaded", ok(cudaLibraryUnload(library)), kernel("bounded"));

  cudaFuncAttributes attributes;
  EXPECT_BREACH("lazy loading of kernel bounded", start_collective(), launch("bounded", 1, 1, {}));
  EXPECT_BREACH("cudaLibraryLoadData may wait", start_collective(), load_cubin(cubin.data()));
  EXPECT_BREACH("cudaFuncGetAttributes may wait", start_collective(),
                cudaFuncGetAttributes(&attributes, kernel("bounded")));

  launch("unbounded", 1, {32, 32}, {});
  ok(cudaFuncGetAttributes(&attributes, kernel("bounded")));
  EXPECT_EQ(attributes.maxThreadsPerBlock, 256);
  start_collective();
  launch("bounded", 1, 256, {});
  arrived = true;
  finish();

  cudaKernel_t missing = nullptr;
  EXPECT_EQ(cudaLibraryGetKernel(&missing, library, "missing"), cudaErrorSymbolNotFound);
  ok(cudaLibraryUnload(library));
  EXPECT_EQ(load_cubin("garbage"), cudaErrorInvalidKernelImage);
  cubin[cubin.size() / 2] ^= 1;
  EXPECT_EQ(load_cubin(cubin.data()), cudaErrorInvalidKernelImage);
  EXPECT_EQ(load_cubin(build("", "-arch=sm_80").cubin.data()), cudaErrorNoKernelImageForDevice);
}

TEST_F(EmulatedKernels, CompileOnSeveralThreadsAtOnce) {
  std::vector<std::future<Built>> builds(3);
  for (size_t i = 0; i < builds.size(); ++i) {
    const std::string source = "KERNEL(put) { p.data[p.n] = " + std::to_string(10 * i) + "; }";
    builds[i] = std::async(std::launch::async, [=] { return build(source); });
  }
  for (int i = 0; i < std::ssize(builds); ++i) {
    ok(load_cubin(builds[i].get().cubin.data()));
    launch("put", 1, 1, {pinned, i});
  }
  EXPECT_THAT(results(3), ElementsAre(0, 10, 20));
}

TEST(EmulatedNvrtc, RejectsWhatTheRealOneRejects) {
  const auto log_of_failure = [](const std::string& source) {
    const Built built = build(source);
    EXPECT_NE(built.status, NVRTC_SUCCESS) << source;
    return built.log;
  };
  // The host compiler would take each of these.
  EXPECT_THAT(log_of_failure("int host() { return 1; } KERNEL(k) { *p.data = host(); }"),
              HasSubstr("host function"));
  EXPECT_THAT(log_of_failure("static_assert(__CUDA_ARCH__ >= 900, \"too old\");"),
              HasSubstr("too old"));
  EXPECT_THAT(log_of_failure(R"(struct Big { char bytes[32765]; };
                  extern "C" __global__ void k(const __grid_constant__ Big p) {})"),
              HasSubstr("32764"));
  EXPECT_THAT(log_of_failure(R"(KERNEL(k) {
                  __shared__ int big[20000]; big[p.n] = 1; __syncthreads(); *p.data = big[3]; })"),
              HasSubstr("too much shared data"));
}

}  // namespace
}  // namespace tarry::stand_in
