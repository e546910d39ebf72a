#include <fstream>

#include "tests/support/scratch.h"
#include "tests/support/tensors.h"

namespace tarry::data::datasets {
namespace {

constexpr const char* kImages = "t10k-images-idx3-ubyte";
constexpr const char* kLabels = "t10k-labels-idx1-ubyte";

class Mnist : public testing::Test {
 protected:
  Mnist() {
    write(kImages, {0x803, 2, 1, 3}, {0, 51, 102, 153, 204, 255});
    write(kLabels, {0x801, 2}, {7, 200});
  }

  void write(const std::string& name, const std::vector<uint32_t>& header,
             const std::vector<uint8_t>& bytes = {}) {
    std::ofstream file(folder_ / name, std::ios::binary);
    for (const uint32_t number : header) {
      for (const int shift : {24, 16, 8, 0}) file.put(static_cast<char>(number >> shift));
    }
    for (const uint8_t byte : bytes) file.put(static_cast<char>(byte));
  }

  MNIST open() const { return MNIST(folder_ / "", MNIST::Mode::kTest); }
  void expect_refusal(const std::string& words) const {
    EXPECT_THAT([&] { open(); }, throws(words));
  }

  test::Scratch folder_;
};

TEST_F(Mnist, ScalesPixelsAndKeepsLabels) {
  MNIST digits = open();
  EXPECT_FALSE(digits.is_train());
  EXPECT_EQ(digits.size(), 2);
  EXPECT_EQ(digits.images().sizes().vec(), (std::vector<int64_t>{2, 1, 1, 3}));
  EXPECT_EQ(digits.get(1).data.to_vector<float>(), (std::vector{0.6F, 0.8F, 1.0F}));
  EXPECT_EQ(digits.get(1).target.item<int>(), 200);
  EXPECT_EQ(digits.targets().scalar_type(), kInt64);
  EXPECT_THROW(digits.get(2), Error);
  EXPECT_THROW(digits.get(-1), Error);
}

TEST_F(Mnist, NamesAFileThatIsMissingOrPacked) {
  EXPECT_THAT([&] { return MNIST(folder_ / ""); },
              throws("train-images-idx3-ubyte cannot be read: No such file"));
  write(kLabels, {0x1f8b0800, 0});
  expect_refusal("t10k-labels-idx1-ubyte is compressed");
  std::filesystem::rename(folder_ / kLabels, folder_ / kLabels + ".gz");
  expect_refusal("is there only as a .gz file");
}

TEST_F(Mnist, ChecksTheHeaderAgainstTheFile) {
  write(kLabels, {0x801, 1}, {7});
  expect_refusal("has 1 labels for 2 images");
  write(kImages, {0x803, 2, 1, 3}, {1, 2, 3, 4, 5});
  expect_refusal("declares sizes [2, 1, 3], but has 5 bytes");
  write(kImages, {0x803, 1U << 31, 1U << 31, 4});  // Their product wraps to zero.
  expect_refusal("but has 0 bytes");
  write(kImages, {0x801, 8, 0, 0});
  expect_refusal("starts with 0x00000801");
  write(kImages, {0x803});
  expect_refusal("has 4 bytes, too few for its header");
}

}  // namespace
}  // namespace tarry::data::datasets
