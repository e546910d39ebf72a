// For the ops that take a dropout probability, even if they come to drop nothing.
#pragma once

namespace tarry::core {

void check_dropout_probability(double p);

}  // namespace tarry::core
