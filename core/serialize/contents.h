// The way between tensors and IValues, and the plain descriptions of core/serialize/formats.
#pragma once

#include <tarry/serialize.h>

#include "core/record/array.h"
#include "core/serialize/formats/torch_file.h"

namespace tarry::core {

// What an OutputArchive or an InputArchive holds.
struct Archive {
  struct Entry {
    IValue value;
    std::shared_ptr<Archive> nested = nullptr;  // If not null, in place of the value.
    formats::Role role = formats::Role::kPlain;
  };

  void set(const std::string& key, Entry entry);

  OrderedDict<std::string, Entry> entries;
};

// Between the public archives and what they hold.
struct Archives {
  static const Archive& contents(const serialize::OutputArchive& output) {
    return *output.archive_;
  }
  static serialize::InputArchive opened(std::shared_ptr<const Archive> archive,
                                        std::string origin) {
    serialize::InputArchive input;
    input.open(std::move(archive), std::move(origin));
    return input;
  }
};

// The viewed elements, densely. It is a read.
std::string bytes_of(const Array& array);
Array array_from(std::string bytes, const ir::Type& type, Device device);

void write_contents(const IValue& value, const formats::Output& output);
void write_contents(const Archive& archive, const formats::Output& output);

// Tensors go to `device`, or else to the kind of device that the file names.
IValue read_value(const formats::Input& input, std::optional<Device> device);
// A file from Python is taken as the archive that LibTorch would make of the same thing.
std::shared_ptr<Archive> read_archive(const formats::Input& input, std::optional<Device> device);

}  // namespace tarry::core
