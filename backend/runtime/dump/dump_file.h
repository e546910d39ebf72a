// A rank's dump on disk: records that only grow in number, and then a summary that each write
// replaces. A crash in a write can cost the summary, but no earlier record.
#pragma once

#include <filesystem>

#include "backend/transport/posix.h"
#include "ir/dump/dump.h"

namespace tarry::backend {

// All its calls throw an Error that names the file.
class DumpFile {
 public:
  // Makes the folder if need be, and takes the place of any earlier dump of this rank.
  DumpFile(const std::string& folder, const ir::dump::Header& header);

  // For a process that learns its rank only on joining a job. It keeps the records, and write()
  // must follow.
  void change_header(const ir::dump::Header& header);

  void write(const std::string& records, const ir::dump::Summary& summary);

 private:
  void create(const ir::dump::Header& header, const std::string& records);
  std::string read_records() const;
  void write_at(int64_t offset, std::string_view bytes) const;
  [[noreturn]] void refuse(std::string_view cause) const;
  void check(bool succeeded) const;

  std::filesystem::path path_;
  FileDescriptor file_;
  int64_t records_begin_ = 0;
  int64_t records_end_ = 0;
};

}  // namespace tarry::backend
