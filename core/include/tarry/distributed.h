// Training on several processes. Start the program with `tarry launch -n N -- PROGRAM`.
//
//   namespace dist = tarry::distributed;
//   dist::ProcessGroup world = dist::init_process_group();
//   tarry::Tensor total = dist::all_reduce(x);
//   if (world.rank() == 0) std::cout << total;  // One rank may read alone.
#pragma once

#include <tarry/distributed/checkpoint.h>
#include <tarry/distributed/collectives.h>
#include <tarry/distributed/data_parallel.h>
#include <tarry/distributed/fully_sharded.h>
#include <tarry/distributed/in_place.h>
#include <tarry/distributed/objects.h>
#include <tarry/distributed/sharded_tensor.h>
#include <tarry/distributed/tensor.h>
#include <tarry/distributed/tensor_parallel.h>
