#include "core/serialize/io.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <istream>
#include <random>

#include "backend/transport/posix.h"

namespace tarry::core {
namespace {

namespace fs = std::filesystem;
using backend::FileDescriptor;
using formats::refuse;

// Repeats a system call that a signal interrupts.
template <typename Call>
auto checked(const Call& call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) refuse("{}", std::generic_category().message(errno));
  }
}

FileDescriptor open_file(const fs::path& path, int flags, mode_t mode = 0) {
  return FileDescriptor(checked([&] { return open(path.c_str(), flags | O_CLOEXEC, mode); }));
}

void write_all(const FileDescriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    bytes.remove_prefix(checked([&] { return write(file.get(), bytes.data(), bytes.size()); }));
  }
}

formats::Input owning(std::string bytes) {
  const auto owned = std::make_shared<const std::string>(std::move(bytes));
  return {owned->size(), [owned](uint64_t offset, char* destination, size_t count) {
            owned->copy(destination, count, offset);
          }};
}

// A rename would replace a link, and not the file that it leads to.
fs::path through_links(fs::path path) {
  constexpr int kMostLinks = 40;
  for (int links = 0; links < kMostLinks; ++links) {
    std::error_code is_no_link;
    const fs::path target = fs::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / target;
  }
  refuse("its symbolic links form a loop");
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

// A new file beside `destination`, which is removed unless it takes that one's place.
class Replacement {
 public:
  Replacement(fs::path destination, mode_t mode)
      : destination_(std::move(destination)),
        path_(folder_of(destination_) /
              fmt::format(".tarry-{}-{:08x}.tmp", getpid(), std::random_device()())),
        file_(open_file(path_, O_WRONLY | O_CREAT | O_EXCL, mode)) {}
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  // Some file systems have no permissions to set.
  void try_to_set_mode(mode_t mode) const { fchmod(file_.get(), mode); }

  void write(uint64_t offset, std::string_view bytes) const {
    checked([&] { return lseek(file_.get(), static_cast<off_t>(offset), SEEK_SET); });
    write_all(file_, bytes);
  }

  void commit() {
    checked([&] { return fsync(file_.get()); });
    rename_durably(path_, destination_);
    path_.clear();
  }

 private:
  fs::path destination_;
  fs::path path_;
  FileDescriptor file_;
};

}  // namespace

formats::Input input_from_file(const std::string& filename) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const auto file = std::make_shared<FileDescriptor>(open_file(filename, O_RDONLY | O_NONBLOCK));
  struct stat status = {};
  checked([&] { return fstat(file->get(), &status); });
  if (!S_ISREG(status.st_mode)) refuse("it is not a regular file");
  const auto read = [file](uint64_t offset, char* destination, size_t count) {
    for (size_t done = 0; done < count;) {
      const ssize_t more = checked([&] {
        return pread(file->get(), destination + done, count - done,
                     static_cast<off_t>(offset + done));
      });
      if (more == 0) refuse("it was truncated while it was being read");
      done += more;
    }
  };
  return {static_cast<uint64_t>(status.st_size), read};
}

formats::Input input_from_stream(std::istream& stream) {
  if (stream.fail()) refuse("it is not open, or has failed");
  std::streambuf* const buffer = stream.rdbuf();
  const std::streamoff size = buffer->pubseekoff(0, std::ios::end, std::ios::in);
  if (size < 0) return owning({std::istreambuf_iterator<char>(buffer), {}});
  const auto read = [buffer](uint64_t offset, char* destination, size_t count) {
    const auto wanted = static_cast<std::streamsize>(count);
    if (buffer->pubseekpos(static_cast<std::streamoff>(offset), std::ios::in) < 0 ||
        buffer->sgetn(destination, wanted) != wanted) {
      refuse("it has fewer bytes than it claims");
    }
  };
  return {static_cast<uint64_t>(size), read};
}

std::string in_memory(const Producer& produce) {
  std::string bytes;
  produce(formats::output_to(bytes));
  return bytes;
}

void sync_folder(const std::string& folder) {
  const FileDescriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened) fsync(opened.get());
}

void rename_durably(const std::string& from, const std::string& to) {
  checked([&] { return rename(from.c_str(), to.c_str()); });
  sync_folder(folder_of(to));
}

bool is_temporary(std::string_view name) {
  return name.starts_with(".tarry-") && name.ends_with(".tmp");
}

void write_atomically(const std::string& filename, const Producer& produce) {
  struct stat old = {};
  const bool exists = stat(filename.c_str(), &old) == 0;
  // A pipe, a device such as /dev/null, or an open file that has no name cannot be replaced.
  if (exists && (!S_ISREG(old.st_mode) || old.st_nlink == 0)) {
    const std::string bytes = in_memory(produce);
    return write_all(open_file(filename, O_WRONLY | O_TRUNC), bytes);
  }
  if (exists) checked([&] { return faccessat(AT_FDCWD, filename.c_str(), W_OK, AT_EACCESS); });

  const mode_t mode = exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE;
  Replacement replacement(through_links(filename), mode);
  if (exists) replacement.try_to_set_mode(mode);  // Regardless of the umask.
  produce([&](uint64_t offset, std::string_view bytes) { replacement.write(offset, bytes); });
  replacement.commit();
}

}  // namespace tarry::core
