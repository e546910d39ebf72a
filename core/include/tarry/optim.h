// Optimizers, and schedules for their learning rates.
//
//   tarry::optim::AdamW optimizer(model->parameters(), tarry::optim::AdamWOptions(3e-4));
//   optimizer.zero_grad();
//   loss.backward();
//   optimizer.step();
#pragma once

#include <tarry/optim/adagrad.h>
#include <tarry/optim/adam.h>
#include <tarry/optim/adamw.h>
#include <tarry/optim/lbfgs.h>
#include <tarry/optim/optimizer.h>
#include <tarry/optim/rmsprop.h>
#include <tarry/optim/schedulers.h>
#include <tarry/optim/sgd.h>
