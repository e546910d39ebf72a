#include <tarry/serialize.h>

#include <ostream>
#include <utility>

#include "core/autograd/placement.h"
#include "core/serialize/contents.h"
#include "core/serialize/io.h"

namespace tarry {

using namespace core;
using formats::Output;
using formats::refuse;

void Archive::set(const std::string& key, Entry entry) {
  if (!entries.contains(key)) entries.insert(key, {});
  entries[key] = std::move(entry);
}

namespace serialize {
namespace {

// What errors say in place of a file's name.
constexpr const char* kStream = "the stream";
constexpr const char* kArchive = "the archive";

std::string bytes_of(const Archive& archive) {
  return in_memory([&](const Output& output) { write_contents(archive, output); });
}

[[noreturn]] void fail_to_read(const InputArchive& input, const Archive& archive,
                               const std::string& key, std::string_view wanted) {
  const Archive::Entry* entry = archive.entries.find(key);
  if (entry == nullptr) fail(call_name(), "there is no {}", input.describe(key));
  fail(call_name(), "{} is of kind {}, but {} was asked for", input.describe(key),
       entry->nested ? "Archive" : entry->value.tagKind(), wanted);
}

}  // namespace

OutputArchive::OutputArchive(std::shared_ptr<jit::CompilationUnit> unit)
    : unit_(unit ? std::move(unit) : std::make_shared<jit::CompilationUnit>()),
      archive_(std::make_shared<Archive>()) {}

void OutputArchive::write(const std::string& key, const IValue& value) {
  archive_->set(key, {value});
}

void OutputArchive::write(const std::string& key, const Tensor& tensor, bool is_buffer) {
  if (!tensor.defined()) fail("save", "the tensor '{}' is undefined", key);
  archive_->set(key,
                {tensor, nullptr, is_buffer ? formats::Role::kBuffer : formats::Role::kParameter});
}

void OutputArchive::write(const std::string& key, OutputArchive& nested_archive) {
  archive_->set(key, {{}, nested_archive.archive_});
}

void OutputArchive::save_to(const std::string& filename) {
  TARRY_CALL("save");
  attempt("write", filename, [&] {
    write_atomically(filename, [&](const Output& output) { write_contents(*archive_, output); });
  });
}

void OutputArchive::save_to(std::ostream& stream) {
  TARRY_CALL("save");
  attempt("write", kStream, [&] {
    const std::string bytes = bytes_of(*archive_);
    if (!stream.write(bytes.data(), std::ssize(bytes)).flush()) {
      refuse("it is not open, or has failed");
    }
  });
}

void OutputArchive::save_to(const std::function<size_t(const void*, size_t)>& writer) {
  TARRY_CALL("save");
  attempt("write", kArchive, [&] {
    const std::string bytes = bytes_of(*archive_);
    const size_t taken = writer(bytes.data(), bytes.size());
    if (taken != bytes.size()) refuse("the writer took {} of its {} bytes", taken, bytes.size());
  });
}

InputArchive::InputArchive() : archive_(std::make_shared<Archive>()) {}

void InputArchive::open(std::shared_ptr<const Archive> archive, std::string origin) {
  archive_ = std::move(archive);
  origin_ = std::move(origin);
  prefix_.clear();
}

void InputArchive::load_from(const std::string& filename, std::optional<Device> device) {
  TARRY_CALL("load");
  attempt("read", filename,
          [&] { open(read_archive(input_from_file(filename), device), filename); });
}

void InputArchive::load_from(std::istream& stream, std::optional<Device> device) {
  TARRY_CALL("load");
  attempt("read", kStream, [&] { open(read_archive(input_from_stream(stream), device), kStream); });
}

void InputArchive::load_from(const char* data, size_t size, std::optional<Device> device) {
  TARRY_CALL("load");
  const formats::Input input = formats::input_from({data, size});
  attempt("read", kArchive, [&] { open(read_archive(input, device), kArchive); });
}

void InputArchive::load_from(const std::function<size_t(uint64_t, void*, size_t)>& reader,
                             const std::function<size_t()>& size, std::optional<Device> device) {
  TARRY_CALL("load");
  const auto read_all = [&](uint64_t offset, char* destination, size_t count) {
    const size_t given = reader(offset, destination, count);
    if (given != count) refuse("the reader gave {} of the {} bytes at {}", given, count, offset);
  };
  attempt("read", kArchive, [&] { open(read_archive({size(), read_all}, device), kArchive); });
}

std::vector<std::string> InputArchive::keys() { return archive_->entries.keys(); }

std::string InputArchive::describe(const std::string& key) const {
  return fmt::format("'{}{}' in {}", prefix_, key, origin_);
}

bool InputArchive::try_read(const std::string& key, IValue& value) {
  const Archive::Entry* entry = archive_->entries.find(key);
  if (entry == nullptr || entry->nested) return false;
  value = entry->value;
  return true;
}

bool InputArchive::try_read(const std::string& key, Tensor& tensor, bool /*is_buffer*/) {
  TARRY_CALL("load");
  IValue value;
  if (!try_read(key, value) || !value.isTensor()) return false;
  const Tensor& saved = value.toTensor();
  if (!tensor.defined()) {
    tensor = saved;
  } else if (tensor.dtype() == saved.dtype()) {
    Tensor loaded = saved;
    if (is_distributed(array_of(tensor)) && saved.sizes() == tensor.sizes())
      place_like(tensor, loaded);
    tensor.set_data(loaded);
  } else {
    fail(call_name(), "{} holds {}, but the tensor to load it into holds {}", describe(key),
         ir::name_of(saved.dtype()), ir::name_of(tensor.dtype()));
  }
  return true;
}

bool InputArchive::try_read(const std::string& key, InputArchive& archive) {
  const Archive::Entry* entry = archive_->entries.find(key);
  if (entry == nullptr || !entry->nested) return false;
  archive.origin_ = origin_;
  archive.prefix_ = prefix_ + key + '.';
  archive.archive_ = entry->nested;
  return true;
}

void InputArchive::read(const std::string& key, IValue& value) {
  TARRY_CALL("load");
  if (!try_read(key, value)) fail_to_read(*this, *archive_, key, "a value");
}

void InputArchive::read(const std::string& key, Tensor& tensor, bool is_buffer) {
  TARRY_CALL("load");
  if (!try_read(key, tensor, is_buffer)) fail_to_read(*this, *archive_, key, "a tensor");
}

void InputArchive::read(const std::string& key, InputArchive& archive) {
  TARRY_CALL("load");
  if (!try_read(key, archive)) fail_to_read(*this, *archive_, key, "an archive");
}

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor) {
  archive.write("0", tensor);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, Tensor& tensor) {
  archive.read("0", tensor);
  return archive;
}

OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) archive.write(std::to_string(i), tensors[i]);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors) {
  if (archive.keys().empty()) return archive;
  Tensor next;
  archive.read("0", next);  // Or else the file holds something other than a list.
  size_t count = 0;
  do {
    tensors.push_back(std::exchange(next, {}));
  } while (archive.try_read(std::to_string(++count), next));
  return archive;
}

}  // namespace serialize
}  // namespace tarry
