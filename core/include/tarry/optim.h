// Optimizers.
//
//   tarry::optim::AdamW optimizer(model->parameters(), tarry::optim::AdamWOptions(3e-4));
//   optimizer.zero_grad();
//   loss.backward();
//   optimizer.step();
#pragma once

#include <tarry/optim/adamw.h>
#include <tarry/optim/optimizer.h>
#include <tarry/optim/sgd.h>
