// One forward pass of a fully sharded module, and its backward pass.
//
// A C++ module has no hooks. So for the forward pass each parameter's handle points to a stand-in,
// whose storage asks for its value at every use. A gradient's node saves that storage, and so asks
// again in the backward pass.
//
// The collectives come in a fixed order, and a use only says how far to go in it. That is what lets
// ranks use different parameters. A rank that will need a unit before its turn in the backward
// pass, as with a tied embedding, keeps it from the forward pass.
#pragma once

#include "core/autograd/node.h"
#include "core/distributed/fsdp/model.h"

namespace tarry::core {

class Unsharding : public std::enable_shared_from_this<Unsharding> {
 public:
  explicit Unsharding(std::shared_ptr<ShardedModel> model);

  // Points the parameters' handles to stand-ins, and back.
  void stand_in();
  void restore();
  // What the caller gets for each of the module's outputs.
  Tensor output(const Tensor& tensor);
  void finish_forward();

 private:
  class Entry;
  class Exit;

  struct Parameter {
    Array shard = {};  // As it was at the forward pass.
    std::weak_ptr<Storage> borrower = {};
    bool needs_gradient = false;
    bool is_used = false;
    Tensor gradient = {};
  };

  // Times are the sequence numbers of autograd's nodes, which a backward pass goes down through.
  struct Unit {
    uint64_t first_use = UINT64_MAX;
    uint64_t last_use = 0;
    bool is_dropped = false;  // After the forward pass.
    bool is_present = false;
  };

  Array stand_in_for(size_t index);
  void note_use(size_t unit, uint64_t time);
  void use(size_t unit);
  void gather(size_t unit);
  void drop(size_t unit);
  void warn_of_order(size_t kept) const;

  void join_backward_pass();
  void take_step();
  void take_all_steps();
  void reduce_used_after(uint64_t time);
  Array own_gradient(size_t index, const Node& entry);
  void reduce(size_t unit, const Node& entry);
  void finish_backward(const Step& step);

  std::shared_ptr<ShardedModel> model_;
  std::vector<Parameter> parameters_;
  std::vector<Unit> units_;
  std::weak_ptr<Node> entry_;
  // These two are set only during the forward pass.
  std::shared_ptr<Node> held_entry_;
  std::vector<std::pair<Array, Edge>> originals_;
  size_t gathered_ = 0;  // Units, in the forward pass.
  uint64_t backward_pass_ = 0;
  size_t steps_taken_ = 0;
};

}  // namespace tarry::core
