// The file is a heading, and then every request that has changed the table. Each store replays
// those that it has not seen, under a lock on the file.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <tarry/c10d/stores.h>
#include <tarry/error.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "backend/runtime/log.h"
#include "core/c10d/table.h"

namespace c10d {
namespace {

using namespace detail;
using namespace std::chrono_literals;
using tarry::fail;
using tarry::backend::check_call;
using tarry::backend::FileDescriptor;

constexpr std::string_view kHeading = "Tarry FileStore 1\n";

class FileLock {
 public:
  explicit FileLock(const FileDescriptor& file) : file_(file.get()) {
    while (flock(file_, LOCK_EX) < 0) {
      if (errno != EINTR) check_call(-1, "FileStore", "lock the file");
    }
  }
  ~FileLock() { flock(file_, LOCK_UN); }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;

 private:
  int file_;
};

class FileKeeper final : public Keeper {
 public:
  FileKeeper(const std::string& path, int workers)
      : path_(std::filesystem::absolute(path)), workers_(workers) {
    // The last user of an earlier job may remove the file between the opening and the locking.
    while (!try_to_enter()) continue;
  }

  ~FileKeeper() override {
    if (maker_ != getpid()) return;  // A child of fork() is no worker of its own.
    try {
      const FileLock lock(file_);
      const bool is_last = add("users", -1) == 0;
      if (add("left", 1) >= workers_ && is_last && workers_ >= 0) unlink(path_.c_str());
    } catch (const std::exception& error) {
      tarry::backend::write_log(tarry::backend::LogLevel::kError, error.what());
    }
  }

  Reply execute(const Request& request, Clock::time_point deadline) override {
    for (Clock::duration pause = 200us;; pause = std::min<Clock::duration>(2 * pause, 10ms)) {
      {
        const std::lock_guard among_threads(mutex_);
        if (opener_ != getpid()) reopen();
        const FileLock among_processes(file_);
        if (Reply reply = apply(request); reply || Clock::now() >= deadline) return reply;
      }
      std::this_thread::sleep_for(pause);
    }
  }

  std::string describe() const override { return "the FileStore at " + path_; }

 private:
  bool try_to_enter() {
    const int opened = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    file_ = FileDescriptor(check_call(opened, "FileStore", "open " + path_));
    const FileLock lock(file_);
    if (!S_ISREG(status().st_mode)) fail("FileStore", "{} is not a regular file", path_);
    if (status().st_nlink == 0) return false;
    if (status().st_size == 0) write(kHeading);
    if (read(0, kHeading.size()) != kHeading) {
      fail("FileStore", "{} holds something else than a FileStore of Tarry's", path_);
    }
    seen_ = kHeading.size();
    add("users", 1);
    return true;
  }

  // A lock belongs to an open file, which a child shares with its parent until it opens its own.
  void reopen() {
    const int opened =
        open(fmt::format("/proc/self/fd/{}", file_.get()).c_str(), O_RDWR | O_CLOEXEC);
    file_ = FileDescriptor(check_call(opened, "FileStore", "open " + path_));
    opener_ = getpid();
  }

  // The rest need the lock.

  int64_t add(const char* key, int64_t amount) {
    return to_number(apply({Request::kAdd, {key, std::to_string(amount)}}).value_or(Words()).at(0));
  }

  Reply apply(const Request& request) {
    catch_up();
    Reply reply = table_.apply(request);
    if (request.writes()) write(encode(Words{encode(request)}));
    return reply;
  }

  void catch_up() {
    const off_t size = status().st_size;
    if (size < seen_) fail("FileStore", "{} has been cut short while in use", path_);
    const std::string news = read(seen_, size - seen_);
    std::string_view rest = news;
    while (const auto record = take_word(rest)) {
      table_.apply(decode_request(*record));
      seen_ = size - std::ssize(rest);
    }
    // Its writer died, or ran out of space.
    if (!rest.empty()) check_call(ftruncate(file_.get(), seen_), "FileStore", "repair " + path_);
  }

  struct stat status() const {
    struct stat facts {};
    check_call(fstat(file_.get(), &facts), "FileStore", "examine " + path_);
    return facts;
  }

  // Less at the end of the file.
  std::string read(off_t start, size_t count) const {
    std::string bytes(count, '\0');
    size_t done = 0;
    for (ssize_t size = 1; done < count && size > 0; done += size) {
      size = pread(file_.get(), &bytes[done], count - done, start + static_cast<off_t>(done));
      if (size < 0) check_call(-1, "FileStore", "read " + path_);
    }
    bytes.resize(done);
    return bytes;
  }

  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t size = pwrite(file_.get(), bytes.data(), bytes.size(), seen_);
      if (size < 0) {
        table_ = {};  // It has a change that the file lacks, so it starts again.
        seen_ = kHeading.size();
        check_call(-1, "FileStore", "write " + path_);
      }
      bytes.remove_prefix(size);
      seen_ += size;
    }
  }

  const std::string path_;
  const int workers_;
  FileDescriptor file_;
  const pid_t maker_ = getpid();
  pid_t opener_ = maker_;
  std::mutex mutex_;
  Table table_;
  off_t seen_ = 0;  // The bytes that the table reflects.
};

}  // namespace

FileStore::FileStore(std::string path, int workers) : path_(std::move(path)) {
  if (path_.empty()) fail("FileStore", "the path is empty");
  keeper_ = std::make_shared<FileKeeper>(path_, workers);
}

}  // namespace c10d
