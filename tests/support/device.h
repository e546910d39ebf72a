// The device that this run of the tests is for. main.cpp makes it the default one.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include <tarry/device.h>

#include "tests/support/sanitizers.h"

namespace tarry::test {

// Unlike get_default_device(), it opens no GPU.
inline Device device_under_test() {
  const char* name = std::getenv("TARRY_TEST_DEVICE");
  return name != nullptr ? Device(name) : kCPU;
}

inline bool on_gpu() { return device_under_test().is_cuda(); }

// Another default device, for as long as it lives.
class DefaultDevice {
 public:
  explicit DefaultDevice(Device device) { set_default_device(device); }
  ~DefaultDevice() { set_default_device(device_under_test()); }
  DefaultDevice(const DefaultDevice&) = delete;
  DefaultDevice& operator=(const DefaultDevice&) = delete;
};

}  // namespace tarry::test

// A sanitizer, too, changes both figures.
#define SKIP_HUGE_TEST_ON_GPU()                                    \
  if (::tarry::test::on_gpu() || ::tarry::test::under_sanitizer()) \
  GTEST_SKIP() << "it is huge only to measure memory or time"
