// The agent library holds two profilers. The runtime picks one by its class ID, and that one finds
// its settings in its own environment variable.
#pragma once

#define SAMPLER_CLASS_ID "{7A1E5C42-93D0-4B6F-8C11-C17E45A3B001}"
#define SAMPLER_VARIABLE "CLRLENS_SAMPLER"

#define INSTRUMENTER_CLASS_ID "{7A1E5C42-93D0-4B6F-8C11-C17E45A3B002}"
#define INSTRUMENTER_VARIABLE "CLRLENS_INSTRUMENTER"
