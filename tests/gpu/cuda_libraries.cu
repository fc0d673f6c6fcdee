/* One call into each of cuBLAS and cuDNN. */
#include <cublas_v2.h>
#include <cudnn.h>

#include "suite.cuh"

enum { SIDE = 256, BYTES = SIDE * SIDE * sizeof(float) };

CASE(libraries)
{
    float one = 1, zero = 0;
    float *in = (float *)device_memory(BYTES), *out = (float *)device_memory(BYTES);
    OK(cudaMemset(in, 0, BYTES));

    cublasHandle_t blas;
    OK(cublasCreate(&blas));
    OK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, in, SIDE, in, SIDE,
                   &zero, out, SIDE));

    cudnnHandle_t dnn;
    cudnnTensorDescriptor_t tensor;
    OK(cudnnCreate(&dnn));
    OK(cudnnCreateTensorDescriptor(&tensor));
    OK(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, SIDE, SIDE, 1, 1));
    OK(cudnnSoftmaxForward(dnn, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one, tensor,
                           in, &zero, tensor, out));
    OK(cudaDeviceSynchronize());
    printf("cudnn=%zu\n", cudnnGetVersion());
}

MAIN(LISTED(libraries))
