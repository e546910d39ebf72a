// Python's files and safetensors.
#include <tarry/serialize.h>

#include "core/serialize/contents.h"
#include "core/serialize/formats/safetensors.h"
#include "core/serialize/io.h"
#include "core/tensor/impl.h"

namespace tarry {

using namespace core;
using formats::Output;
using formats::refuse;

std::vector<char> pickle_save(const IValue& value) {
  TARRY_CALL("pickle_save");
  const std::string bytes = attempt("write", "the value", [&] {
    return in_memory([&](const Output& output) { write_contents(value, output); });
  });
  return {bytes.begin(), bytes.end()};
}

IValue pickle_load(const std::vector<char>& data) {
  TARRY_CALL("pickle_load");
  return attempt("read", "the data", [&] {
    return read_value(formats::input_from({data.data(), data.size()}), std::nullopt);
  });
}

namespace serialize {
namespace {

StateDict tensors_in(const IValue& value) {
  if (!value.isGenericDict()) refuse("it holds a {}, and no dictionary", value.tagKind());
  StateDict tensors;
  for (const auto& entry : value.toGenericDict()) {
    const std::string& name = entry.key().toStringRef();
    if (!entry.value().isTensor()) {
      refuse("{} is of kind {}, and no tensor; use pickle_load", formats::quote(name),
             entry.value().tagKind());
    }
    tensors.insert(name, entry.value().toTensor());
  }
  return tensors;
}

formats::SafetensorsHeader header_for(const StateDict& tensors, const Metadata& metadata) {
  formats::SafetensorsHeader header{.entries = {}, .metadata = metadata};
  for (const auto& tensor : tensors) {
    if (!tensor->defined()) refuse("the tensor '{}' is undefined", tensor.key());
    header.entries.push_back({tensor.key(), tensor->scalar_type(), tensor->sizes().vec()});
  }
  // The format allows no padding, so this order is what keeps every element aligned.
  std::ranges::stable_sort(header.entries, std::greater(),
                           [](const auto& entry) { return elementSize(entry.dtype); });
  return header;
}

}  // namespace

StateDict read_state_dict(const std::string& filename, Device device) {
  TARRY_CALL("read_state_dict");
  return attempt("read", filename,
                 [&] { return tensors_in(read_value(input_from_file(filename), device)); });
}

StateDict to_state_dict(const IValue& dictionary) {
  TARRY_CALL("to_state_dict");
  return attempt("convert", "the value", [&] { return tensors_in(dictionary); });
}

void write_state_dict(const StateDict& tensors, const std::string& filename) {
  TARRY_CALL("write_state_dict");
  GenericDict dict;
  for (const auto& tensor : tensors) dict.insert(tensor.key(), tensor.value());
  attempt("write", filename, [&] {
    write_atomically(filename, [&](const Output& output) { write_contents(dict, output); });
  });
}

StateDict read_safetensors(const std::string& filename, Device device) {
  TARRY_CALL("read_safetensors");
  return attempt("read", filename, [&] {
    const formats::Input input = input_from_file(filename);
    StateDict tensors;
    for (const auto& entry : formats::read_safetensors_header(input).entries) {
      std::string bytes(entry.end - entry.begin, '\0');
      input.read(entry.begin, bytes.data(), bytes.size());
      const ir::Type type{entry.dtype, DimVector(entry.sizes)};
      tensors.insert(entry.name, make_tensor(array_from(std::move(bytes), type, device)));
    }
    return tensors;
  });
}

Metadata read_safetensors_metadata(const std::string& filename) {
  TARRY_CALL("read_safetensors_metadata");
  return attempt("read", filename, [&] {
    return formats::read_safetensors_header(input_from_file(filename)).metadata;
  });
}

void write_safetensors(const StateDict& tensors, const std::string& filename,
                       const Metadata& metadata) {
  TARRY_CALL("write_safetensors");
  const auto produce = [&](const Output& output) {
    uint64_t position = 0;
    const auto append = [&](const std::string& bytes) {
      output(position, bytes);
      position += bytes.size();
    };
    const formats::SafetensorsHeader header = header_for(tensors, metadata);
    append(formats::write_safetensors_header(header));
    for (const auto& entry : header.entries) append(bytes_of(array_of(tensors[entry.name])));
  };
  attempt("write", filename, [&] { write_atomically(filename, produce); });
}

}  // namespace serialize
}  // namespace tarry
