// An idx file is two zero bytes, a byte for the dtype and one for the number of dimensions, then
// each size as four big-endian bytes, then the elements.
#include <tarry/data/mnist.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "core/record/call.h"
#include "core/record/on_host.h"
#include "core/tensor/impl.h"
#include "ir/fail.h"

namespace tarry::data::datasets {
namespace {

namespace fs = std::filesystem;

// A file of bytes, whose header agrees with its length.
class IdxFile {
 public:
  IdxFile(fs::path path, uint32_t dims) : path_(std::move(path)) {
    constexpr uint32_t kUnsignedBytes = 0x0800;
    const uintmax_t length = open();
    const uintmax_t header = sizeof(uint32_t) * (1 + dims);
    if (length < header) refuse(fmt::format("has {} bytes, too few for its header", length));
    if (const uint32_t magic = read_number(); magic != (kUnsignedBytes | dims)) {
      if (magic >> 16 == 0x1f8b) refuse("is compressed; unpack it with gunzip");
      refuse(
          fmt::format("starts with {:#010x}, but an idx file of bytes in {} dimensions starts "
                      "with {:#010x}",
                      magic, dims, kUnsignedBytes | dims));
    }
    double elements = 1;  // Three sizes may overflow an integer.
    for (uint32_t dim = 0; dim < dims; ++dim) {
      sizes_.push_back(read_number());
      elements *= static_cast<double>(sizes_.back());
    }
    if (elements == 0 || elements != static_cast<double>(length - header)) {
      refuse(fmt::format("declares sizes {}, but has {} bytes of data", ir::to_string(sizes_),
                         length - header));
    }
  }

  const DimVector& sizes() const { return sizes_; }

  // The elements, each divided by `divisor`, in a shape of the same size.
  template <typename T>
  Tensor read(const DimVector& shape, T divisor) {
    const ir::Type type{CppTypeToScalarType<T>::value, shape};
    return core::make_tensor(core::fill_on_host(type, [&](std::byte* memory) {
      T* target = reinterpret_cast<T*>(memory);
      std::vector<uint8_t> chunk(1 << 16);
      for (size_t left = type.numel(); left > 0; left -= chunk.size()) {
        chunk.resize(std::min(left, chunk.size()));
        read_bytes(chunk.data(), chunk.size());
        for (const uint8_t byte : chunk) *target++ = static_cast<T>(byte) / divisor;
      }
    }));
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    fail(core::call_name(), "{} {}", path_.string(), problem);
  }

 private:
  uintmax_t open() {
    std::error_code error;
    const uintmax_t length = fs::file_size(path_, error);
    if (error) {
      std::error_code ignored;
      const bool is_packed = fs::exists(path_.string() + ".gz", ignored);
      refuse(is_packed ? "is there only as a .gz file; unpack it with gunzip"
                       : "cannot be read: " + error.message());
    }
    stream_.open(path_, std::ios::binary);
    if (!stream_) refuse("cannot be read: " + std::generic_category().message(errno));
    return length;
  }

  void read_bytes(uint8_t* target, size_t count) {
    stream_.read(reinterpret_cast<char*>(target), static_cast<std::streamsize>(count));
    if (!stream_) refuse("could not be read to its end");
  }

  uint32_t read_number() {
    uint8_t bytes[4];
    read_bytes(bytes, sizeof bytes);
    uint32_t number = 0;
    for (const uint8_t byte : bytes) number = number << 8 | byte;
    return number;
  }

  fs::path path_;
  std::ifstream stream_;
  DimVector sizes_;
};

}  // namespace

MNIST::MNIST(const std::string& root, Mode mode) : mode_(mode) {
  TARRY_CALL("MNIST");
  const std::string part = is_train() ? "train" : "t10k";
  IdxFile images(fs::path(root) / (part + "-images-idx3-ubyte"), 3);
  IdxFile labels(fs::path(root) / (part + "-labels-idx1-ubyte"), 1);
  const DimVector& sizes = images.sizes();
  if (labels.sizes()[0] != sizes[0]) {
    labels.refuse(fmt::format("has {} labels for {} images", labels.sizes()[0], sizes[0]));
  }
  images_ = images.read<float>({sizes[0], 1, sizes[1], sizes[2]}, 255);
  targets_ = labels.read<int64_t>(labels.sizes(), 1);
}

Example<> MNIST::get(size_t index) {
  TARRY_CALL("MNIST::get");
  if (std::cmp_greater_equal(index, images_.size(0))) {
    fail(core::call_name(), "there is no example {} among {}", index, images_.size(0));
  }
  return {images_[static_cast<int64_t>(index)], targets_[static_cast<int64_t>(index)]};
}

}  // namespace tarry::data::datasets
