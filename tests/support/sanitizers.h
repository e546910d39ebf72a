// For the tests that must do less, or nothing, under a sanitizer.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

namespace tarry::test {

// The compiler's macros would not do: a test's own code may be uninstrumented.
inline bool under_sanitizer() {
  return dlsym(RTLD_DEFAULT, "__asan_init") != nullptr ||
         dlsym(RTLD_DEFAULT, "__tsan_init") != nullptr;
}

}  // namespace tarry::test

#define SKIP_UNDER_SANITIZER(reason) \
  if (::tarry::test::under_sanitizer()) GTEST_SKIP() << (reason)
