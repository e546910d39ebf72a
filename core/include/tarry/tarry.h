// All of Tarry.
//
//   #include <tarry/tarry.h>
//   tarry::Tensor w = tarry::randn({3, 3}, tarry::requires_grad());
//   w.mm(w).sum().backward();
#pragma once

#include <tarry/activations.h>
#include <tarry/autograd.h>
#include <tarry/capture.h>
#include <tarry/check.h>
#include <tarry/convolution.h>
#include <tarry/cuda.h>
#include <tarry/data.h>
#include <tarry/distributed.h>
#include <tarry/dump.h>
#include <tarry/enum.h>
#include <tarry/execution.h>
#include <tarry/expanding_array.h>
#include <tarry/factories.h>
#include <tarry/foreach.h>
#include <tarry/function.h>
#include <tarry/gather.h>
#include <tarry/indexing.h>
#include <tarry/ivalue.h>
#include <tarry/layers.h>
#include <tarry/losses.h>
#include <tarry/nn.h>
#include <tarry/normalization.h>
#include <tarry/optim.h>
#include <tarry/out.h>
#include <tarry/pointwise.h>
#include <tarry/pooling.h>
#include <tarry/print.h>
#include <tarry/products.h>
#include <tarry/random.h>
#include <tarry/recurrent.h>
#include <tarry/reductions.h>
#include <tarry/search.h>
#include <tarry/serialize.h>
#include <tarry/shape.h>
#include <tarry/small_vector.h>
#include <tarry/sorting.h>
#include <tarry/special.h>
#include <tarry/sync_guard.h>
#include <tarry/tensor.h>
#include <tarry/threads.h>
#include <tarry/upsample.h>
#include <tarry/user_op.h>
