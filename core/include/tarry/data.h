// Datasets, and the loaders that turn them into batches. See docs/data.md.
//
//   auto digits = data::datasets::MNIST("data").map(data::transforms::Stack<>());
//   auto loader = data::make_data_loader(std::move(digits), /*batch_size=*/64);
//   for (data::Example<>& batch : *loader) train(batch.data, batch.target);
#pragma once

#include <tarry/data/datasets.h>
#include <tarry/data/example.h>
#include <tarry/data/loader.h>
#include <tarry/data/mnist.h>
#include <tarry/data/samplers.h>
#include <tarry/data/transforms.h>
