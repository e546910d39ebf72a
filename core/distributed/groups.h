// The ways in which a group comes to be, for tarry::distributed and for c10d.
#pragma once

#include <tarry/distributed/process_group.h>

#include "backend/settings.h"

namespace tarry::core {

struct Groups {
  // Joins the job that `settings` describe, and returns its world.
  static distributed::ProcessGroup start(const backend::Settings& settings);
  static std::string job_name();

  // This one and all higher ids are unused in this process.
  static int free_id();
  // Every member calls it with the same arguments: an id that is free for all of them, and their
  // ranks in the world, in the group's order.
  static distributed::ProcessGroup add(int id, std::vector<int> ranks);
  // Throws unless they are different ranks of the world.
  static void check_ranks(const std::vector<int>& ranks);
  // As new_group(), but it keeps the order of `ranks`.
  static distributed::ProcessGroup agree_on(std::vector<int> ranks);
};

}  // namespace tarry::core
