#include "backend/runtime/dump/dump_file.h"

#include <fcntl.h>

#include <random>

#include "ir/dump/write.h"

namespace tarry::backend {

DumpFile::DumpFile(const std::string& folder, const ir::dump::Header& header) {
  std::error_code error;
  // Absolute, since the program may change its directory.
  const std::filesystem::path place = std::filesystem::absolute(folder, error);
  if (!error) std::filesystem::create_directories(place, error);
  if (error) fail("dump", "cannot make the folder '{}': {}", folder, error.message());
  path_ = place / "rank";
  create(header, "");
  write("", {});
}

void DumpFile::change_header(const ir::dump::Header& header) { create(header, read_records()); }

// Processes that have yet to learn their ranks all take themselves for rank 0. So each makes a file
// of its own, and only then gives it the name.
void DumpFile::create(const ir::dump::Header& header, const std::string& records) {
  path_.replace_filename(fmt::format("rank-{}.tarry", header.rank));
  const std::string temporary = fmt::format("{}.{:08x}", path_.string(), std::random_device()());
  file_ = FileDescriptor(open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check(static_cast<bool>(file_));
  std::error_code error;
  std::filesystem::rename(temporary, path_, error);
  if (error) {
    unlink(temporary.c_str());
    refuse(error.message());
  }
  const std::string start = ir::dump::encode(header);
  write_at(0, start + records);
  records_begin_ = std::ssize(start);
  records_end_ = records_begin_ + std::ssize(records);
}

std::string DumpFile::read_records() const {
  std::string records(records_end_ - records_begin_, 0);
  check(pread(file_.get(), records.data(), records.size(), records_begin_) == std::ssize(records));
  return records;
}

void DumpFile::write(const std::string& records, const ir::dump::Summary& summary) {
  const std::string bytes = records + ir::dump::encode(summary);
  const int64_t end = records_end_ + std::ssize(bytes);
  if (end > ir::dump::kMaxFileBytes) {
    refuse(fmt::format("it would be over the limit of {} MiB", ir::dump::kMaxFileBytes >> 20));
  }
  write_at(records_end_, bytes);
  check(ftruncate(file_.get(), end) == 0);
  records_end_ += std::ssize(records);
}

void DumpFile::write_at(int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    check(written > 0);
    bytes.remove_prefix(written);
    offset += written;
  }
}

void DumpFile::refuse(std::string_view cause) const {
  fail("dump", "cannot write '{}': {}", path_.string(), cause);
}

void DumpFile::check(bool succeeded) const {
  if (!succeeded) refuse(std::generic_category().message(errno));
}

}  // namespace tarry::backend
