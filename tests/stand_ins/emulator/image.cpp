#include "tests/stand_ins/emulator/image.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <string_view>

#include "tests/stand_ins/emulator.h"
#include "tests/stand_ins/emulator/scratch_folder.h"

namespace tarry::stand_in {
namespace {

constexpr size_t kLargestImage = size_t{64} << 20;

template <class T>
T read(const char* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

size_t hash(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

// As with a real cubin, the header tells the size: the table of sections comes last.
size_t size_of(const Elf64_Ehdr& header) {
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
}

Dl_info library_of(const void* address) {
  Dl_info info = {};
  dladdr(address, &info);
  return info;
}

void* open_library(std::string_view bytes) {
  // Kernels are linked against nothing. They find the emulator and its libm in the global scope.
  [[maybe_unused]] static void* const kEmulator =
      dlopen(library_of(&kEmulator).dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);

  const ScratchFolder folder;
  void* const library = dlopen(folder.write("kernels.so", bytes).c_str(), RTLD_NOW);
  if (library == nullptr) breach(std::string("cannot load a program's host twin: ") + dlerror());
  return library;
}

}  // namespace

std::string make_cubin(std::string shared_object) {
  shared_object.resize(size_of(read<Elf64_Ehdr>(shared_object.data())));
  const size_t sum = hash(shared_object);
  return shared_object.append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

std::shared_ptr<const Image> Image::load(const char* cubin) {
  if (std::strncmp(cubin, ELFMAG, SELFMAG) != 0) return nullptr;
  const auto header = read<Elf64_Ehdr>(cubin);
  const std::string_view bytes(cubin, size_of(header));
  if (header.e_machine != EM_X86_64 || bytes.size() > kLargestImage) return nullptr;
  if (read<size_t>(cubin + bytes.size()) != hash(bytes)) return nullptr;

  auto image = std::make_shared<Image>();
  image->library_.reset(open_library(bytes), dlclose);
  char* const base = static_cast<char*>(library_of(&image->program()).dli_fbase);
  // The last segment to be loaded ends with the .bss.
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = read<Elf64_Phdr>(cubin + header.e_phoff + i * header.e_phentsize);
    if (segment.p_type != PT_LOAD) continue;
    char* const data = base + segment.p_vaddr;
    image->constants = {base, data + segment.p_filesz};
    image->shared_memory = {data + segment.p_filesz, data + segment.p_memsz};
  }
  return image;
}

const StandInProgram& Image::program() const {
  return *static_cast<const StandInProgram*>(symbol("stand_in_program"));
}

void* Image::symbol(const char* name) const { return dlsym(library_.get(), name); }

}  // namespace tarry::stand_in
