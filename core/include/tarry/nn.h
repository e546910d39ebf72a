// Modules, and the functions that they are made of.
//
//   namespace nn = tarry::nn;
//   nn::Sequential model(nn::Linear(4, 16), nn::ReLU(), nn::Linear(16, 1));
//   tarry::Tensor loss = nn::functional::mse_loss(model(inputs), targets);
#pragma once

#include <tarry/nn/activation.h>
#include <tarry/nn/attention.h>
#include <tarry/nn/channel_norm.h>
#include <tarry/nn/containers.h>
#include <tarry/nn/conv.h>
#include <tarry/nn/dictionaries.h>
#include <tarry/nn/distance.h>
#include <tarry/nn/dropout.h>
#include <tarry/nn/embedding.h>
#include <tarry/nn/init.h>
#include <tarry/nn/layer_norm.h>
#include <tarry/nn/linear.h>
#include <tarry/nn/loss.h>
#include <tarry/nn/module.h>
#include <tarry/nn/padding.h>
#include <tarry/nn/pooling.h>
#include <tarry/nn/rnn.h>
#include <tarry/nn/sequences.h>
#include <tarry/nn/transformer.h>
#include <tarry/nn/upsample.h>
#include <tarry/nn/utils.h>
