// A rank's dump on disk.
//
// Each write appends the new records and a new summary, so a crash at any moment leaves the last
// write whole. Once old summaries take more room than the rest, and at the end, a copy without them
// takes the file's place.
#pragma once

#include <filesystem>
#include <vector>

#include "backend/transport/posix.h"
#include "ir/dump/dump.h"

namespace tarry::backend {

// All its calls throw an Error that names the file.
class DumpFile {
 public:
  // Makes the folder if need be, and takes the place of any earlier dump of this rank. If another
  // process is writing that, as this one's parent may be, the name gets this process's id added.
  DumpFile(const std::string& folder, ir::dump::Header header);

  // For a process that has joined a job, and so knows the rank to be its own.
  void claim(ir::dump::Header header);

  void write(const std::string& records, const ir::dump::Summary& summary);

 private:
  struct Extent {
    int64_t offset;
    int64_t bytes;
  };

  std::filesystem::path usual_path() const;
  void rewrite(const std::string& new_records);
  std::string read_records() const;
  void write_at(const FileDescriptor& file, int64_t offset, std::string_view bytes) const;
  [[noreturn]] void refuse(std::string_view cause) const;
  void check(bool succeeded) const;

  std::filesystem::path folder_;
  std::filesystem::path path_;
  ir::dump::Header header_;
  std::string summary_;  // The latest, encoded.
  ir::dump::Ending ending_ = ir::dump::Ending::kOpen;
  FileDescriptor file_;
  std::vector<Extent> records_;
  int64_t record_bytes_ = 0;
  int64_t size_ = 0;
};

}  // namespace tarry::backend
