// cuBLASLt's handle, heuristic and matmul call, and the rules that they enforce.
#include <algorithm>
#include <bit>
#include <climits>
#include <mutex>
#include <optional>
#include <set>

#include "tests/stand_ins/cublas_lt/problem.h"
#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/streams.h"
#include "tests/stand_ins/overlap.h"

using namespace tarry::stand_in;
using namespace tarry::stand_in::cublas_lt;

struct cublasLtContext {};

namespace {

constexpr uint32_t kWidestLoad = 16;
constexpr uint64_t kWorkspaceWanted = 4096;

// A caller cannot know which problems share a kernel, so here no two do.
struct Algorithm {
  uint64_t problem;  // Its fingerprint.
  uint64_t workspace;
  std::array<uint32_t, 5> alignments;  // Of A, B, C, D and the bias.

  auto operator<=>(const Algorithm&) const = default;
};

struct Library {
  std::mutex mutex;
  std::set<cublasLtHandle_t> handles;
  std::set<Algorithm> loaded;
};

// Never destroyed, since the caller's own statics may hold a handle.
Library& library() {
  static auto* const instance = new Library;
  return *instance;
}

void require_live(const std::string& function, cublasLtHandle_t handle) {
  const std::lock_guard lock(library().mutex);
  if (!library().handles.contains(handle)) breach(function + ": the handle is not live");
}

void load_kernel(const Algorithm& algorithm) {
  std::unique_lock lock(library().mutex);
  if (!library().loaded.insert(algorithm).second) return;
  lock.unlock();
  wait_for_device("cublasLtMatmul, loading an algorithm's kernel on its first run");
}

bool types_are_supported(const Problem& p) {
  if (p.a.type != p.b.type || p.c.type != p.d.type) return false;
  const auto all_are = [&](cudaDataType type) {
    return p.a.type == type && p.d.type == type && p.operation.scale_type == type;
  };
  const bool half_inputs = p.a.type == CUDA_R_16F || p.a.type == CUDA_R_16BF;
  switch (p.operation.compute_type) {
    case CUBLAS_COMPUTE_64F: return all_are(CUDA_R_64F);
    case CUBLAS_COMPUTE_32F_FAST_TF32: return all_are(CUDA_R_32F);
    case CUBLAS_COMPUTE_32F:
      return all_are(CUDA_R_32F) || (half_inputs && p.operation.scale_type == CUDA_R_32F &&
                                     (p.d.type == p.a.type || p.d.type == CUDA_R_32F));
    default: breach("cuBLASLt: this compute type is not emulated");
  }
}

bool has_shape(const Layout& layout, cublasOperation_t op, uint64_t rows, uint64_t columns) {
  if (op != CUBLAS_OP_N) std::swap(rows, columns);
  return op <= CUBLAS_OP_C && layout.rows == rows && layout.columns == columns;
}

cublasStatus_t check(const Problem& p) {
  if (p.operation.epilogue != CUBLASLT_EPILOGUE_DEFAULT && !p.operation.has_bias()) {
    breach("cuBLASLt: this epilogue is not emulated");
  }
  for (const Layout& layout : {p.a, p.b, p.c, p.d}) {
    if (layout.rows == 0 || layout.columns == 0 || layout.batches == 0) {
      breach("cuBLASLt: an empty matrix or batch, which may leave the output unwritten");
    }
    if (layout.rows > INT_MAX || layout.columns > INT_MAX || layout.ld > INT_MAX) {
      return CUBLAS_STATUS_NOT_SUPPORTED;
    }
    if (layout.ld < static_cast<int64_t>(layout.rows) || layout.stride < 0 || layout.batches < 0 ||
        layout.batches != p.d.batches) {
      return CUBLAS_STATUS_INVALID_VALUE;
    }
  }
  if (!has_shape(p.a, p.operation.transpose_a, p.d.rows, p.k()) ||
      !has_shape(p.b, p.operation.transpose_b, p.k(), p.d.columns) ||
      !has_shape(p.c, CUBLAS_OP_N, p.d.rows, p.d.columns)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  return types_are_supported(p) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t read_problem(cublasLtMatmulDesc_t operation,
                            const std::array<cublasLtMatrixLayout_t, 4>& layouts,
                            Problem& problem) {
  if (operation == nullptr || std::ranges::count(layouts, nullptr) > 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const auto layout = [&](int i) { return contents<Layout>(layouts[i]); };
  problem = {contents<Operation>(operation), layout(0), layout(1), layout(2), layout(3)};
  return check(problem);
}

uint64_t fingerprint(const Problem& p) {
  uint64_t hash = 0;
  const auto mix = [&](auto... values) {
    ((hash = std::rotl((hash + static_cast<uint64_t>(values) + 1) * 0x9E3779B97F4A7C15, 29)), ...);
  };
  const Operation& op = p.operation;
  mix(op.compute_type, op.transpose_a, op.transpose_b, op.epilogue);
  for (const Layout& x : {p.a, p.b, p.c, p.d}) {
    mix(x.type, x.rows, x.columns, x.ld, x.batches, x.stride);
  }
  return hash;
}

uint32_t alignment_of(const void* pointer, uint32_t at_most) {
  return 1U << std::countr_zero(reinterpret_cast<uintptr_t>(pointer) | at_most);
}

// Finds none for a bias in awkward cases, so that callers' fallbacks run.
std::optional<Algorithm> choose(const Problem& p, const Preference& preference) {
  const auto [a, b, c, d] = preference.alignments;
  const uint32_t bias = p.operation.has_bias() ? alignment_of(p.operation.bias, kWidestLoad) : 1;
  if (std::min(a, b) < size_of(p.a.type) || std::min(c, d) < size_of(p.d.type)) return {};
  if (p.operation.has_bias() && (p.d.batches > 1 || p.d.type == CUDA_R_64F ||
                                 std::min({a, b, c, d, bias}) <= size_of(p.d.type))) {
    return {};
  }
  return Algorithm{
      fingerprint(p), std::min(preference.max_workspace, kWorkspaceWanted), {a, b, c, d, bias}};
}

void require_fit(const Algorithm& algorithm, const Problem& problem, const Operands& x) {
  if (algorithm.problem != fingerprint(problem)) {
    breach("cublasLtMatmul: the algorithm was chosen for another problem");
  }
  const std::array<const void*, 5> pointers = {x.a, x.b, x.c, x.d, problem.operation.bias};
  const std::array names = {"A", "B", "C", "D", "the bias"};
  for (size_t i = 0; i < pointers.size(); ++i) {
    if (reinterpret_cast<uintptr_t>(pointers[i]) % algorithm.alignments[i] == 0) continue;
    breach(std::string("cublasLtMatmul: the algorithm needs ") + names[i] + " aligned to " +
           std::to_string(algorithm.alignments[i]) + " bytes");
  }
}

const char* begin_of(const Access& access) { return static_cast<const char*>(access.data); }
const char* end_of(const Access& access) { return begin_of(access) + access.bytes; }

// The bytes of a batch of matrices without the gaps between columns, in as few ranges as can be.
std::vector<Access> ranges_of(const void* data, const Layout& layout, bool writes) {
  const size_t size = size_of(layout.type);
  const size_t together = layout.ld == static_cast<int64_t>(layout.rows) ? layout.columns : 1;
  std::vector<Access> pieces;
  for (int batch = 0; batch < layout.batches; ++batch) {
    for (size_t column = 0; column < layout.columns; column += together) {
      const size_t offset = (batch * layout.stride + column * layout.ld) * size;
      pieces.push_back(
          {static_cast<const char*>(data) + offset, together * layout.rows * size, writes});
    }
  }
  std::ranges::sort(pieces, {}, begin_of);
  std::vector<Access> ranges;
  for (const Access& piece : pieces) {
    if (ranges.empty() || end_of(ranges.back()) < begin_of(piece)) {
      ranges.push_back(piece);
    } else if (writes && end_of(ranges.back()) > begin_of(piece)) {
      breach("cublasLtMatmul: the matrices of D overlap each other");
    } else {
      ranges.back().bytes = end_of(piece) - begin_of(ranges.back());
    }
  }
  return ranges;
}

std::vector<Access> accesses_of(const Problem& p, const Operands& x, const Access& workspace) {
  std::vector<Access> all;
  const auto add = [&](const void* data, const Layout& layout, bool writes) {
    const std::vector<Access> ranges = ranges_of(data, layout, writes);
    all.insert(all.end(), ranges.begin(), ranges.end());
  };
  add(x.a, p.a, false);
  add(x.b, p.b, false);
  add(x.d, p.d, true);
  const bool in_place = x.c == x.d && p.c == p.d;
  if (x.beta != 0 && !in_place) add(x.c, p.c, false);
  if (p.operation.has_bias()) all.push_back({p.operation.bias, p.d.rows * size_of(p.d.type)});
  if (workspace.bytes > 0) all.push_back(workspace);
  if (overwrites_itself(all)) {
    breach("cublasLtMatmul: D or the workspace overlaps another operand");
  }
  return all;
}

double read_scalar(const void* scalar, cudaDataType type) {
  if (type == CUDA_R_64F) return *static_cast<const double*>(scalar);
  return *static_cast<const float*>(scalar);
}

struct StatusText {
  cublasStatus_t status;
  const char* name;
  const char* description;
};

StatusText text_of(cublasStatus_t status) {
  static constexpr StatusText kTexts[] = {
      {CUBLAS_STATUS_SUCCESS, "CUBLAS_STATUS_SUCCESS", "success"},
      {CUBLAS_STATUS_NOT_INITIALIZED, "CUBLAS_STATUS_NOT_INITIALIZED", "not initialized"},
      {CUBLAS_STATUS_ALLOC_FAILED, "CUBLAS_STATUS_ALLOC_FAILED", "allocation failed"},
      {CUBLAS_STATUS_INVALID_VALUE, "CUBLAS_STATUS_INVALID_VALUE", "invalid value"},
      {CUBLAS_STATUS_ARCH_MISMATCH, "CUBLAS_STATUS_ARCH_MISMATCH", "wrong architecture"},
      {CUBLAS_STATUS_EXECUTION_FAILED, "CUBLAS_STATUS_EXECUTION_FAILED", "execution failed"},
      {CUBLAS_STATUS_INTERNAL_ERROR, "CUBLAS_STATUS_INTERNAL_ERROR", "internal error"},
      {CUBLAS_STATUS_NOT_SUPPORTED, "CUBLAS_STATUS_NOT_SUPPORTED", "not supported"}};
  const auto* text = std::ranges::find(kTexts, status, &StatusText::status);
  return text != std::end(kTexts) ? *text : StatusText{status, "<unknown>", "<unknown>"};
}

}  // namespace

const char* cublasLtGetStatusName(cublasStatus_t status) {
  enter(__func__);
  return text_of(status).name;
}

const char* cublasLtGetStatusString(cublasStatus_t status) {
  enter(__func__);
  return text_of(status).description;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* lightHandle) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (lightHandle == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  wait_for_device(__func__);
  const std::lock_guard lock(library().mutex);
  *lightHandle = *library().handles.insert(new cublasLtContext).first;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (lightHandle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  require_live(__func__, lightHandle);
  wait_for_device(__func__);
  const std::lock_guard lock(library().mutex);
  library().handles.erase(lightHandle);
  delete lightHandle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int* returnAlgoCount) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (lightHandle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  require_live(__func__, lightHandle);
  if (preference == nullptr || requestedAlgoCount <= 0 || heuristicResultsArray == nullptr ||
      returnAlgoCount == nullptr) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  *returnAlgoCount = 0;
  Problem problem{};
  if (const auto status = read_problem(operationDesc, {Adesc, Bdesc, Cdesc, Ddesc}, problem)) {
    return status;
  }
  const std::optional<Algorithm> algorithm = choose(problem, contents<Preference>(preference));
  // The real library has both ways of saying that it found none.
  if (!algorithm)
    return problem.d.batches > 1 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;

  cublasLtMatmulHeuristicResult_t& result = heuristicResultsArray[0] = {};
  new (&result.algo) Algorithm(*algorithm);
  result.workspaceSize = algorithm->workspace;
  result.wavesCount = 1;
  *returnAlgoCount = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void* alpha, const void* A, cublasLtMatrixLayout_t Adesc,
                              const void* B, cublasLtMatrixLayout_t Bdesc, const void* beta,
                              const void* C, cublasLtMatrixLayout_t Cdesc, void* D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t* algo,
                              void* workspace, size_t workspaceSizeInBytes, cudaStream_t stream) {
  if (const int status = enter(__func__)) return cublasStatus_t(status);
  if (lightHandle == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  require_live(__func__, lightHandle);
  Problem problem{};
  if (const auto status = read_problem(computeDesc, {Adesc, Bdesc, Cdesc, Ddesc}, problem)) {
    return status;
  }
  if (alpha == nullptr || beta == nullptr) return CUBLAS_STATUS_INVALID_VALUE;
  const Operation& operation = problem.operation;
  const Operands operands{read_scalar(alpha, operation.scale_type),
                          read_scalar(beta, operation.scale_type),
                          A,
                          B,
                          C,
                          D};
  if (A == nullptr || B == nullptr || D == nullptr || (C == nullptr && operands.beta != 0) ||
      (operation.has_bias() && operation.bias == nullptr)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }

  const std::optional<Algorithm> algorithm =
      algo != nullptr ? contents<const Algorithm>(algo) : choose(problem, Preference{});
  if (!algorithm) return CUBLAS_STATUS_NOT_SUPPORTED;
  require_fit(*algorithm, problem, operands);
  if (workspaceSizeInBytes < algorithm->workspace) return CUBLAS_STATUS_INVALID_VALUE;
  if (workspaceSizeInBytes > 0 && alignment_of(workspace, kDefaultAlignment) < kDefaultAlignment) {
    breach("cublasLtMatmul: the workspace is not aligned to 256 bytes");
  }

  Work work{__func__, accesses_of(problem, operands, {workspace, workspaceSizeInBytes, true})};
  work.advance = [problem, operands, workspace, used = algorithm->workspace] {
    std::fill_n(static_cast<unsigned char*>(workspace), used, 0xFF);
    multiply(problem, operands);
    return true;
  };
  if (crash_status() != 0) return CUBLAS_STATUS_EXECUTION_FAILED;
  load_kernel(*algorithm);
  enqueue(stream, std::move(work));
  return CUBLAS_STATUS_SUCCESS;
}
