// usage: exchange_samples write|check PREFIX
#include "tests/exchange/samples.h"

int main(int count, char** arguments) try {
  TORCH_CHECK(count == 3, "usage: exchange_samples write|check PREFIX");
  std::string_view(arguments[1]) == "write" ? samples::write(arguments[2])
                                            : samples::check(arguments[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
