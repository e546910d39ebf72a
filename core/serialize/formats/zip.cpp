#include "core/serialize/formats/zip.h"

#include <zip.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <utility>

namespace tarry::core::formats {
namespace {

// PyTorch compresses only source text, which nothing here needs, but people repack files.
constexpr uint64_t kMaxExpansion = 16;
constexpr uint64_t kFreeExpansion = uint64_t{16} << 20;

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};
using Zip = std::unique_ptr<zip_t, Releaser<zip_discard>>;
using ZipFile = std::unique_ptr<zip_file_t, Releaser<zip_fclose>>;
using ZipSource = std::unique_ptr<zip_source_t, Releaser<zip_source_free>>;

struct ZipError : zip_error_t {
  ZipError() { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

// A run of bytes that libzip reads or writes through a callback. An exception cannot pass through
// libzip, so it is kept in `failure` for when libzip has returned.
class Channel {
 public:
  explicit Channel(std::exception_ptr& failure) : failure_(failure) {}
  virtual ~Channel() = default;

  ZipSource source() {
    ZipError error;
    ZipSource source(zip_source_function_create(&Channel::callback, this, &error));
    if (!source) throw std::bad_alloc();
    return source;
  }

 protected:
  // Answers the commands that all channels share.
  virtual zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_OPEN: position_ = 0; return 0;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&error_, data, length);
      case ZIP_SOURCE_STAT: return describe(*static_cast<zip_stat_t*>(data));
      case ZIP_SOURCE_READ: return read(static_cast<char*>(data), length);
      case ZIP_SOURCE_SEEK: return seek(input_.size, data, length);
      case ZIP_SOURCE_TELL: return static_cast<zip_int64_t>(position_);
      default: return 0;
    }
  }

  zip_int64_t seek(uint64_t end, void* data, zip_uint64_t length) {
    const zip_int64_t target =
        zip_source_seek_compute_offset(position_, end, data, length, &error_);
    if (target < 0) return -1;
    position_ = target;
    return 0;
  }

  Input input_;
  uint64_t position_ = 0;

 private:
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) noexcept {
    Channel& channel = *static_cast<Channel*>(self);
    try {
      return channel.answer(command, data, length);
    } catch (...) {
      channel.failure_ = std::current_exception();
      zip_error_set(&channel.error_, ZIP_ER_INTERNAL, 0);
      return -1;
    }
  }

  zip_int64_t describe(zip_stat_t& stat) const {
    stat.size = input_.size;
    stat.valid |= ZIP_STAT_SIZE;
    return sizeof stat;
  }

  zip_int64_t read(char* destination, uint64_t count) {
    count = std::min(count, input_.size - position_);
    if (count > 0) input_.read(position_, destination, count);
    position_ += count;
    return static_cast<zip_int64_t>(count);
  }

  std::exception_ptr& failure_;
  ZipError error_;
};

class InputChannel final : public Channel {
 public:
  InputChannel(std::exception_ptr& failure, Input input) : Channel(failure) {
    input_ = std::move(input);
  }
};

class MemberChannel final : public Channel {
 public:
  MemberChannel(std::exception_ptr& failure, const ZipMember& member)
      : Channel(failure), member_(member) {
    input_.size = member.size;
  }

 private:
  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    if (command == ZIP_SOURCE_OPEN) input_ = input_from(bytes_ = member_.bytes());
    if (command == ZIP_SOURCE_CLOSE) std::string().swap(bytes_);
    return Channel::answer(command, data, length);
  }

  const ZipMember& member_;
  std::string bytes_;
};

class OutputChannel final : public Channel {
 public:
  OutputChannel(std::exception_ptr& failure, const Output& output)
      : Channel(failure), output_(output) {}

 private:
  zip_int64_t answer(zip_source_cmd_t command, void* data, zip_uint64_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_TELL_WRITE: return static_cast<zip_int64_t>(position_);
      case ZIP_SOURCE_SEEK_WRITE: return seek(end_, data, length);
      case ZIP_SOURCE_WRITE:
        output_(position_, {static_cast<const char*>(data), length});
        end_ = std::max(end_, position_ += length);
        return static_cast<zip_int64_t>(length);
      default: return Channel::answer(command, data, length);
    }
  }

  const Output& output_;
  uint64_t end_ = 0;
};

[[noreturn]] void report(const std::exception_ptr& failure, std::string_view what,
                         zip_error_t* error) {
  if (failure) std::rethrow_exception(failure);
  refuse("{} ({})", what, zip_error_strerror(error));
}

Zip open_zip(Channel& channel, int flags, zip_error_t& error) {
  ZipSource source = channel.source();
  Zip zip(zip_open_from_source(source.get(), flags, &error));
  if (zip) std::ignore = source.release();
  return zip;
}

}  // namespace

struct ZipReader::State {
  explicit State(Input input) : channel(failure, std::move(input)) {}

  std::exception_ptr failure;
  InputChannel channel;
  Zip zip;
};

ZipReader::ZipReader(Input input) {
  const uint64_t file_size = input.size;
  state_ = std::make_unique<State>(std::move(input));
  ZipError error;
  state_->zip = open_zip(state_->channel, ZIP_RDONLY, error);
  zip_t* const zip = state_->zip.get();
  if (zip == nullptr) report(state_->failure, "it is truncated or corrupt", &error);

  // Counted over all entries, since they could overlap.
  uint64_t packed_left = file_size;
  uint64_t unpacked_left = kMaxExpansion * file_size + kFreeExpansion;
  const auto count = static_cast<uint64_t>(zip_get_num_entries(zip, 0));
  for (uint64_t index = 0; index < count; ++index) {
    zip_stat_t stat;
    if (zip_stat_index(zip, index, 0, &stat) != 0) {
      report(state_->failure, "its directory is corrupt", zip_get_error(zip));
    }
    if (stat.comp_size > packed_left || stat.size > unpacked_left ||
        (stat.comp_method == ZIP_CM_STORE && stat.size != stat.comp_size)) {
      refuse("the record {} claims {} bytes ({} packed), which a file of {} cannot hold",
             quote(stat.name), stat.size, stat.comp_size, file_size);
    }
    packed_left -= stat.comp_size;
    unpacked_left -= stat.size;
    if (!entries_.emplace(stat.name, Entry{index, stat.size}).second) {
      refuse("the record {} appears twice", quote(stat.name));
    }
  }
}

ZipReader::~ZipReader() = default;

const ZipReader::Entry& ZipReader::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) refuse("the record {} is missing", quote(name));
  return found->second;
}

std::string ZipReader::read(const std::string& name) const {
  const auto [index, size] = entry(name);
  const auto corrupt = [&] { return fmt::format("the record {} is corrupt", quote(name)); };
  const ZipFile file(zip_fopen_index(state_->zip.get(), index, 0));
  if (!file) report(state_->failure, corrupt(), zip_get_error(state_->zip.get()));

  // libzip compares the checksum only when it is asked to read past the end.
  std::string bytes(size + 1, '\0');
  uint64_t done = 0;
  for (zip_int64_t count = 1; count > 0 && done <= size; done += count) {
    count = zip_fread(file.get(), &bytes[done], bytes.size() - done);
    if (count < 0) report(state_->failure, corrupt(), zip_file_get_error(file.get()));
  }
  if (done != size) refuse("{}: it does not have the {} bytes that it claims", corrupt(), size);
  bytes.pop_back();
  return bytes;
}

void write_zip(const std::vector<ZipMember>& members, const Output& output) {
  constexpr zip_uint16_t kFirstOfJanuary1980 = 1 << 5 | 1;
  constexpr std::string_view kProblem = "the zip file cannot be made";
  std::exception_ptr failure;
  OutputChannel channel(failure, output);
  std::deque<MemberChannel> channels;
  ZipError error;
  Zip zip = open_zip(channel, ZIP_CREATE | ZIP_TRUNCATE, error);
  if (!zip) report(failure, kProblem, &error);
  const auto check = [&](zip_int64_t result) {
    if (result < 0) report(failure, kProblem, zip_get_error(zip.get()));
    return result;
  };

  for (const ZipMember& member : members) {
    ZipSource source = channels.emplace_back(failure, member).source();
    const zip_int64_t index = check(zip_file_add(zip.get(), member.name.c_str(), source.get(), 0));
    std::ignore = source.release();
    check(zip_set_file_compression(zip.get(), index, ZIP_CM_STORE, 0));
    check(zip_file_set_dostime(zip.get(), index, 0, kFirstOfJanuary1980, 0));
  }
  check(zip_close(zip.get()));
  std::ignore = zip.release();
}

}  // namespace tarry::core::formats
