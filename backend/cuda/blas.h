// Matrix products through cuBLASLt.
#pragma once

#include <map>

#include <tarry/scalar_type.h>

#include "backend/cuda/context.h"

struct cublasLtContext;

namespace tarry::backend::cuda {

// A batch of row-major products, result[m, n] = a[m, k] b[k, n] + addend, in a real dtype. The
// result is dense. No size is zero, and no size or stride between rows exceeds an int.
struct Gemm {
  struct Layout {
    bool transposed = false;  // Then it is the columns that are dense, and `leading` apart.
    int64_t leading = 0;
    int64_t batch_stride = 0;

    auto operator<=>(const Layout&) const = default;
  };
  enum class Addend : uint8_t {
    kNone,
    kBias,    // One dense row, for all.
    kMatrix,  // Not transposed. It may be the result itself.
  };

  ScalarType dtype = kFloat32;
  int64_t batches = 1, m = 0, n = 0, k = 0;
  Layout a = {}, b = {};
  Addend addend = Addend::kNone;
  Layout addend_layout = {};  // For kMatrix.

  auto operator<=>(const Gemm&) const = default;
};

struct GemmAddresses {
  const std::byte* a;
  const std::byte* b;
  const std::byte* addend;
  std::byte* result;
  std::byte* workspace;  // Of Blas::workspace_bytes(), aligned to 256.
};

// A Gemm that is ready to run. Any thread may call it.
class Product {
 public:
  virtual ~Product() = default;
  // False if cuBLAS has no algorithm for operands at these addresses. Part of the result may then
  // have been written.
  virtual bool run(cudaStream_t stream, const GemmAddresses& at) = 0;
};

// Any thread may call it.
class Blas {
 public:
  explicit Blas(Context& context);
  ~Blas();

  int64_t workspace_bytes() const;
  // Equal problems share one, which lives as long as this does.
  Product& prepare(const Gemm& gemm);

 private:
  Context& context_;
  cublasLtContext* handle_ = nullptr;
  std::recursive_mutex mutex_;  // A large batch is prepared from its parts.
  std::map<Gemm, std::unique_ptr<Product>> products_;
};

}  // namespace tarry::backend::cuda
