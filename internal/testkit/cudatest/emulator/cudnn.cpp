// As much of cuDNN's graph API as one convolution needs. Its heuristic offers engines that must be passed over before one that
// is exact, and none for a dilated convolution.
#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

#include "driver.h"
#pragma GCC visibility push(default)
#include <cudnn_graph.h>
#pragma GCC visibility pop

using namespace emulator;

struct cudnnContext {
  CUstream stream;
};

namespace {

enum Engine { erratic, broken, tensorCores, exact, engines };
constexpr int64_t workspaceSize = 1000;

struct Descriptor {
  cudnnBackendDescriptorType_t type;
  std::map<int, std::vector<char>> attributes;
  bool final;
  int engine;
  const Descriptor* operation;

  template <class T = int64_t> T get(int attribute, size_t i = 0) const {
    if (!attributes.count(attribute) || attributes.at(attribute).size() < (i + 1) * sizeof(T)) die("a descriptor lacks an attribute");
    return reinterpret_cast<const T*>(attributes.at(attribute).data())[i];
  }

  const Descriptor& child(int attribute) const { return *get<Descriptor*>(attribute); }
};

struct Role {
  int alpha, beta, convolution, tensors[3], result;  // the input, the weight and the output
};

#define ROLE(name, x, w, y, result) \
  Role { \
    CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_ALPHA, CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_BETA, CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_CONV_DESC, \
        {CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##x, CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##w, CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##y}, result \
  }

Role roleOf(const Descriptor& operation) {
  return operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR         ? ROLE(FORWARD, X, W, Y, 2)
         : operation.type == CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR ? ROLE(BWD_DATA, DX, W, DY, 0)
                                                                                          : ROLE(BWD_FILTER, X, DW, DY, 1);
}

template <class T> void convolve(const Descriptor& operation, const Descriptor& pack, int engine) {
  Role role = roleOf(operation);
  const Descriptor& c = operation.child(role.convolution);
  if (operation.get<T>(role.alpha) != 1 || operation.get<T>(role.beta) != 0 || c.get<int>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) != CUDNN_CROSS_CORRELATION) die("not a plain convolution");
  memset(pack.get<void*>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE), 0, workspaceSize);
  T* data[3];
  int64_t size[3][4], strides[3][4], step[2], dilation[2], padding[2];
  for (int i = 0; i < 3; i++) {
    const Descriptor& tensor = operation.child(role.tensors[i]);
    for (int j = 0; j < 3; j++)
      if (pack.get(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, j) == tensor.get(CUDNN_ATTR_TENSOR_UNIQUE_ID)) data[i] = pack.get<T*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, j);
    for (int j = 0; j < 4; j++) size[i][j] = tensor.get(CUDNN_ATTR_TENSOR_DIMENSIONS, j), strides[i][j] = tensor.get(CUDNN_ATTR_TENSOR_STRIDES, j);
  }
  for (int i = 0; i < 2; i++)
    step[i] = c.get(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, i), dilation[i] = c.get(CUDNN_ATTR_CONVOLUTION_DILATIONS, i), padding[i] = c.get(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, i);
  auto count = [&](int i) { return size[i][0] * size[i][1] * size[i][2] * size[i][3]; };
  auto at = [&](int i, int64_t n, int64_t c, int64_t y, int64_t x) { return data[i] + n * strides[i][0] + c * strides[i][1] + y * strides[i][2] + x * strides[i][3]; };
  memset(data[role.result], 0, count(role.result) * sizeof(T));
  int64_t perGroup = size[1][0] / (size[0][1] / size[1][1]);
  for (int64_t i = 0; i < count(2); i++) {
    int64_t x = i % size[2][3], y = i / size[2][3] % size[2][2], k = i / size[2][3] / size[2][2] % size[2][1], n = i / size[2][3] / size[2][2] / size[2][1];
    for (int64_t j = 0; j < count(1) / size[1][0]; j++) {
      int64_t s = j % size[1][3], r = j / size[1][3] % size[1][2], channel = j / size[1][3] / size[1][2];
      uint64_t row = y * step[0] + r * dilation[0] - padding[0], column = x * step[1] + s * dilation[1] - padding[1];
      if (row >= uint64_t(size[0][2]) || column >= uint64_t(size[0][3])) continue;
      T* cells[] = {at(0, n, k / perGroup * size[1][1] + channel, row, column), at(1, k, channel, r, s), at(2, n, k, y, x)};
      *cells[role.result] += *cells[(role.result + 1) % 3] * *cells[(role.result + 2) % 3] * T(engine == exact ? 1 : engine != tensorCores ? 2 : sizeof(T) == 4 ? 1.001 : 1);
    }
  }
}

}  // namespace

size_t cudnnGetVersion() { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion() { return CUDA_VERSION; }
void cudnnGetLastErrorString(char* message, size_t size) { snprintf(message, size, "the emulator refused"); }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) { return current && !capturing ? *handle = new cudnnContext{}, CUDNN_STATUS_SUCCESS : CUDNN_STATUS_NOT_INITIALIZED; }
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) { return delete handle, CUDNN_STATUS_SUCCESS; }
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) { return handle->stream = stream, CUDNN_STATUS_SUCCESS; }
cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, void** d) { return *d = new Descriptor{type}, CUDNN_STATUS_SUCCESS; }
cudnnStatus_t cudnnBackendDestroyDescriptor(void* d) { return delete static_cast<Descriptor*>(d), CUDNN_STATUS_SUCCESS; }

cudnnStatus_t cudnnBackendSetAttribute(void* descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count, const void* values) {
  Descriptor& d = *static_cast<Descriptor*>(descriptor);
  if (d.final || (type == CUDNN_TYPE_BACKEND_DESCRIPTOR && !(*static_cast<Descriptor* const*>(values))->final)) return CUDNN_STATUS_BAD_PARAM;
  bool wide = type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  d.attributes[name].assign(static_cast<const char*>(values), static_cast<const char*>(values) + count * (wide ? 8 : 4));
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendFinalize(void* descriptor) {
  Descriptor& d = *static_cast<Descriptor*>(descriptor);
  if (d.type == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR) d.operation = &d.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH).child(CUDNN_ATTR_OPERATIONGRAPH_OPS);
  if (d.type == CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR && d.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).engine == broken) return CUDNN_STATUS_NOT_SUPPORTED;
  return d.final = true, CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendGetAttribute(void* const descriptor, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t room, int64_t* count, void* values) {
  const Descriptor& d = *static_cast<Descriptor*>(descriptor);
  auto children = static_cast<Descriptor**>(values);
  if (!d.final) return CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED;
  *count = 1;
  if (name == CUDNN_ATTR_ENGINEHEUR_RESULTS && type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    *count = d.operation->child(roleOf(*d.operation).convolution).get(CUDNN_ATTR_CONVOLUTION_DILATIONS) == 1 ? engines : 0;
    for (int i = 0; i < std::min(room, *count); i++) children[i]->engine = i, children[i]->operation = d.operation, children[i]->final = true;
  } else if (name == CUDNN_ATTR_ENGINECFG_ENGINE && type == CUDNN_TYPE_BACKEND_DESCRIPTOR && room == 1) {
    children[0]->engine = d.engine, children[0]->final = true;
  } else if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE && type == CUDNN_TYPE_NUMERICAL_NOTE && room > 0) {
    *count = d.engine == erratic || d.engine == tensorCores;
    *static_cast<int*>(values) = d.engine == erratic ? CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC : CUDNN_NUMERICAL_NOTE_TENSOR_CORE;
  } else if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE && type == CUDNN_TYPE_INT64 && room == 1) {
    *static_cast<int64_t*>(values) = workspaceSize;
  } else {
    return CUDNN_STATUS_BAD_PARAM;
  }
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, void* plan, void* variantPack) {
  std::lock_guard guard(lock);
  const Descriptor& config = static_cast<Descriptor*>(plan)->child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
  counts.convolutions++;
  CUresult result = enqueue(handle->stream, [&config, pack = *static_cast<Descriptor*>(variantPack)] {
    bool single = config.operation->child(roleOf(*config.operation).convolution).get<int>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) == CUDNN_DATA_FLOAT;
    return (single ? convolve<float> : convolve<double>)(*config.operation, pack, config.engine), true;
  });
  return result == CUDA_SUCCESS ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_EXECUTION_FAILED;
}
