// Matrix products through cuBLASLt.
#pragma once

#include "backend/cuda/context.h"

namespace tarry::backend::cuda {

class Blas {
 public:
  explicit Blas(Context& /*context*/) {}
};

}  // namespace tarry::backend::cuda
