// Turns a graph in its final order into a plan, by giving every value a place in memory.
//
// - A result takes the place of an operand that dies with it, so an optimizer updates its donated
//   parameters where they are.
// - The members of a flat bucket lie side by side, and their producers write straight into them.
// - What may outlive the plan gets a pooled block. The rest shares one arena.
//
// insert_copies() must have run.
#pragma once

#include "ir/plan.h"

namespace tarry::ir {

Plan plan_memory(Graph graph);

}  // namespace tarry::ir
