// Takes the place of the header of the same name, which holds all of Tarry's inline PTX.
#pragma once

__device__ inline float f16_to_float(unsigned short bits) { return stand_in_f16_to_float(bits); }
__device__ inline unsigned short float_to_f16(float x) { return stand_in_float_to_f16(x); }
__device__ inline unsigned short float_to_bf16(float x) { return stand_in_float_to_bf16(x); }
