// Prints how many GPUs Tarry can use, or why it can use none.
#include <tarry/cuda.h>

#include <cstdio>
#include <exception>

int main() {
  try {
    // Asking for a GPU that is not there is an error that names what is missing.
    if (!tarry::cuda::is_available()) tarry::cuda::synchronize();
    std::printf("%zu\n", tarry::cuda::device_count());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
