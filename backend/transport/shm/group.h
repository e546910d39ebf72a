// The memory that the members of a group on one host share.
#pragma once

#include <memory>
#include <vector>

#include "backend/transport/roster.h"
#include "backend/transport/shm/layout.h"

namespace tarry::backend::shm {

// Bad news from the mesh rings every bell on which this member may sleep.
class Group final : Mesh::Listener {
 public:
  // The first member creates the memory and passes it to the others, who block until it has.
  Group(Mesh& mesh, int number, std::vector<int> world_ranks);
  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  const Roster& roster() const { return roster_; }
  Layout layout() const { return {memory_.get(), static_cast<size_t>(roster_.size())}; }
  Member& self() const { return layout().member(roster_.rank()); }
  // Allocates the pipe if this is its first use. For one thread at a time.
  Pipe& open_pipe(int from, int to);

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* memory) const;
  };

  FileDescriptor create_memory() const;
  FileDescriptor receive_memory() const;
  void map(const FileDescriptor& file);
  int check(int result, std::string_view action) const;
  [[noreturn]] void refuse(std::string_view action, std::string_view cause) const;
  void on_bad_news() noexcept override;

  Roster roster_;
  std::unique_ptr<std::byte, Unmap> memory_;
  std::vector<bool> is_pipe_open_;
};

}  // namespace tarry::backend::shm
