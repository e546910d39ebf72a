#include "backend/runtime/dump/dump_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include <random>

#include <tarry/error.h>

#include "ir/dump/write.h"

namespace tarry::backend {
namespace {

namespace fs = std::filesystem;
using ir::dump::kMaxFileBytes;

bool is_being_written(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

DumpFile::DumpFile(const std::string& folder, ir::dump::Header header)
    : header_(std::move(header)), summary_(ir::dump::encode(ir::dump::Summary())) {
  std::error_code error;
  folder_ = fs::absolute(folder, error);  // The program may change its directory.
  if (!error) fs::create_directories(folder_, error);
  if (error) fail("dump", "cannot make the folder '{}': {}", folder, error.message());
  path_ = usual_path();
  if (is_being_written(path_)) path_ += fmt::format(".{}", getpid());
  rewrite("");
}

fs::path DumpFile::usual_path() const {
  return folder_ / fmt::format("rank-{}.tarry", header_.rank);
}

// A name that was this process's only by mistake is left for its owner to replace.
void DumpFile::claim(ir::dump::Header header) {
  if (path_ != usual_path()) unlink(path_.c_str());
  header_ = std::move(header);
  path_ = usual_path();
  rewrite("");
}

void DumpFile::write(const std::string& records, const ir::dump::Summary& summary) {
  const std::string previous = std::exchange(summary_, ir::dump::encode(summary));
  if (records.empty() && summary_ == previous) return;
  const std::string added = records + summary_;
  const int64_t size = size_ + std::ssize(added);
  if (std::exchange(ending_, summary.ending) != summary.ending ||
      size > std::min(2 * (record_bytes_ + std::ssize(added)), kMaxFileBytes)) {
    return rewrite(records);
  }
  write_at(file_, size_, added);
  if (!records.empty()) records_.push_back({size_, std::ssize(records)});
  record_bytes_ += std::ssize(records);
  size_ = size;
}

void DumpFile::rewrite(const std::string& new_records) {
  const std::string start = ir::dump::encode(header_);
  const std::string records = read_records() + new_records;
  const std::string all = start + records + summary_;
  if (std::ssize(all) > kMaxFileBytes) {
    refuse(fmt::format("it would be over the limit of {} MiB", kMaxFileBytes >> 20));
  }
  const std::string temporary =
      fmt::format("{}.new-{:08x}", path_.string(), std::random_device()());
  FileDescriptor file(open(temporary.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check(static_cast<bool>(file));
  try {
    flock(file.get(), LOCK_EX | LOCK_NB);  // Where there are no locks, it does without.
    write_at(file, 0, all);
    check(rename(temporary.c_str(), path_.c_str()) == 0);
  } catch (const Error&) {
    unlink(temporary.c_str());
    throw;
  }
  file_ = std::move(file);
  records_ = {{std::ssize(start), record_bytes_ = std::ssize(records)}};
  size_ = std::ssize(all);
}

std::string DumpFile::read_records() const {
  std::string records(record_bytes_, 0);
  char* next = records.data();
  for (const auto& [offset, bytes] : records_) {
    check(pread(file_.get(), next, bytes, offset) == bytes);
    next += bytes;
  }
  return records;
}

void DumpFile::write_at(const FileDescriptor& file, int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file.get(), bytes.data(), bytes.size(), offset);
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
