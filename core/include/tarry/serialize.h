// Checkpoints in LibTorch's format, Python's, and safetensors. Loading executes nothing from a
// file, and saving to a path is atomic. docs/checkpoints.md has the formats and their limits.
//
//   tarry::save(model, "model.pt");
//   tarry::load(model, "model.pt");
//   model->load_state_dict(tarry::serialize::read_safetensors("model.safetensors"));
#pragma once

#include <iosfwd>
#include <map>

#include <tarry/ivalue.h>
#include <tarry/nn/module_holder.h>
#include <tarry/ordered_dict.h>

namespace tarry {
namespace core {
struct Archive;
struct Archives;
}  // namespace core

namespace nn {
class Module;
}

namespace jit {
// LibTorch's archives share one of these. Here it holds nothing.
struct CompilationUnit {};
}  // namespace jit

namespace serialize {

// Values by name. It holds on to tensors and nested archives, and reads them only in save_to().
class OutputArchive final {
 public:
  explicit OutputArchive(std::shared_ptr<jit::CompilationUnit> unit = nullptr);
  OutputArchive(OutputArchive&&) = default;
  OutputArchive& operator=(OutputArchive&&) = default;

  std::shared_ptr<jit::CompilationUnit> compilation_unit() const { return unit_; }

  // A key that is written again keeps the last value.
  void write(const std::string& key, const IValue& value);
  void write(const std::string& key, const Tensor& tensor, bool is_buffer = false);
  void write(const std::string& key, OutputArchive& nested_archive);
  template <typename... Arguments>
  void operator()(Arguments&&... arguments) {
    write(std::forward<Arguments>(arguments)...);
  }

  void save_to(const std::string& filename);
  void save_to(std::ostream& stream);
  // `writer` returns the number of bytes that it took, which must be all.
  void save_to(const std::function<size_t(const void*, size_t)>& writer);

 private:
  friend struct core::Archives;

  std::shared_ptr<jit::CompilationUnit> unit_;
  std::shared_ptr<core::Archive> archive_;
};

class InputArchive final {
 public:
  InputArchive();
  InputArchive(InputArchive&&) = default;
  InputArchive& operator=(InputArchive&&) = default;

  // These read and check the whole file. Tensors go to `device`, or else to the kind of device that
  // they were saved from.
  void load_from(const std::string& filename, std::optional<Device> device = std::nullopt);
  void load_from(std::istream& stream, std::optional<Device> device = std::nullopt);
  void load_from(const char* data, size_t size, std::optional<Device> device = std::nullopt);
  void load_from(const std::function<size_t(uint64_t position, void* buffer, size_t count)>& reader,
                 const std::function<size_t()>& size, std::optional<Device> device = std::nullopt);

  std::vector<std::string> keys();

  // False if the key is missing, or holds another kind of thing. A tensor that is already defined
  // must have the saved dtype; all its handles then view the saved elements.
  bool try_read(const std::string& key, IValue& value);
  bool try_read(const std::string& key, Tensor& tensor, bool is_buffer = false);
  bool try_read(const std::string& key, InputArchive& archive);
  // These throw instead.
  void read(const std::string& key, IValue& value);
  void read(const std::string& key, Tensor& tensor, bool is_buffer = false);
  void read(const std::string& key, InputArchive& archive);
  template <typename... Arguments>
  void operator()(Arguments&&... arguments) {
    read(std::forward<Arguments>(arguments)...);
  }

  // "'head.weight' in model.pt", for errors. Not in LibTorch.
  std::string describe(const std::string& key) const;

 private:
  friend struct core::Archives;

  void open(std::shared_ptr<const core::Archive> archive, std::string origin);

  std::shared_ptr<const core::Archive> archive_;
  std::string origin_ = "an empty archive";
  std::string prefix_;
};

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor);
InputArchive& operator>>(InputArchive& archive, Tensor& tensor);
OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors);
// Appends to `tensors`.
InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors);
OutputArchive& operator<<(OutputArchive& archive, const std::shared_ptr<nn::Module>& module);
// If it throws, the module's parameters and buffers are as they were.
InputArchive& operator>>(InputArchive& archive, const std::shared_ptr<nn::Module>& module);

template <typename Contained>
OutputArchive& operator<<(OutputArchive& archive, const nn::ModuleHolder<Contained>& module) {
  return archive << module.ptr();
}

template <typename Contained>
InputArchive& operator>>(InputArchive& archive, const nn::ModuleHolder<Contained>& module) {
  return archive >> module.ptr();
}

// ---- Not in LibTorch

using StateDict = OrderedDict<std::string, Tensor>;
using Metadata = std::map<std::string, std::string>;

// The file of Python's torch.save(model.state_dict(), filename).
StateDict read_state_dict(const std::string& filename, Device device = kCPU);
void write_state_dict(const StateDict& tensors, const std::string& filename);
// For one within what pickle_load() returns.
StateDict to_state_dict(const IValue& dictionary);

// In the order of their bytes in the file.
StateDict read_safetensors(const std::string& filename, Device device = kCPU);
Metadata read_safetensors_metadata(const std::string& filename);
void write_safetensors(const StateDict& tensors, const std::string& filename,
                       const Metadata& metadata = {});

}  // namespace serialize

// `value` is anything with an archive operator; `destination` is as for OutputArchive::save_to.
template <typename Value, typename... Destination>
void save(const Value& value, Destination&&... destination) {
  serialize::OutputArchive archive;
  archive << value;
  archive.save_to(std::forward<Destination>(destination)...);
}

// For a list in braces.
template <typename... Destination>
void save(const std::vector<Tensor>& tensors, Destination&&... destination) {
  serialize::OutputArchive archive;
  archive << tensors;
  archive.save_to(std::forward<Destination>(destination)...);
}

// `source` is as for InputArchive::load_from.
template <typename Value, typename... Source>
void load(Value& value, Source&&... source) {
  serialize::InputArchive archive;
  archive.load_from(std::forward<Source>(source)...);
  archive >> value;
}

// The bytes of a file of Python's torch.save and torch.load.
std::vector<char> pickle_save(const IValue& value);
IValue pickle_load(const std::vector<char>& data);

}  // namespace tarry
