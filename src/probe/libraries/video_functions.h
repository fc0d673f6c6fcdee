/* The functions of NVIDIA's video libraries. None takes a real number, or over twelve words. */
#pragma once

/* clang-format off */
#define NVDEC_FUNCTIONS(X) \
    X(cuvidCreateDecoder) X(cuvidCreateVideoParser) X(cuvidCreateVideoSource) \
    X(cuvidCreateVideoSourceW) X(cuvidCtxLock) X(cuvidCtxLockCreate) X(cuvidCtxLockDestroy) \
    X(cuvidCtxUnlock) X(cuvidDecodePicture) X(cuvidDestroyDecoder) X(cuvidDestroyVideoParser) \
    X(cuvidDestroyVideoSource) X(cuvidGetDecodeStatus) X(cuvidGetDecoderCaps) \
    X(cuvidGetSourceAudioFormat) X(cuvidGetSourceVideoFormat) X(cuvidGetVideoSourceState) \
    X(cuvidMapVideoFrame) X(cuvidMapVideoFrame64) X(cuvidParseVideoData) \
    X(cuvidReconfigureDecoder) X(cuvidSetVideoSourceState) X(cuvidUnmapVideoFrame) \
    X(cuvidUnmapVideoFrame64)

#define NVJPEG_FUNCTIONS(X) \
    X(nvjpegBufferDeviceCreate) X(nvjpegBufferDeviceCreateV2) X(nvjpegBufferDeviceDestroy) \
    X(nvjpegBufferDeviceResize) X(nvjpegBufferDeviceRetrieve) X(nvjpegBufferPinnedCreate) \
    X(nvjpegBufferPinnedCreateV2) X(nvjpegBufferPinnedDestroy) X(nvjpegBufferPinnedResize) \
    X(nvjpegBufferPinnedRetrieve) X(nvjpegCreate) X(nvjpegCreateEx) X(nvjpegCreateExV2) \
    X(nvjpegCreateSimple) X(nvjpegDecode) X(nvjpegDecodeBatched) X(nvjpegDecodeBatchedEx) \
    X(nvjpegDecodeBatchedInitialize) X(nvjpegDecodeBatchedParseJpegTables) \
    X(nvjpegDecodeBatchedPreAllocate) X(nvjpegDecodeBatchedSupported) \
    X(nvjpegDecodeBatchedSupportedEx) X(nvjpegDecodeJpeg) X(nvjpegDecodeJpegDevice) \
    X(nvjpegDecodeJpegHost) X(nvjpegDecodeJpegTransferToDevice) X(nvjpegDecodeParamsCreate) \
    X(nvjpegDecodeParamsDestroy) X(nvjpegDecodeParamsSetAllowCMYK) \
    X(nvjpegDecodeParamsSetExifOrientation) X(nvjpegDecodeParamsSetOutputFormat) \
    X(nvjpegDecodeParamsSetROI) X(nvjpegDecodeParamsSetScaleFactor) X(nvjpegDecoderCreate) \
    X(nvjpegDecoderDestroy) X(nvjpegDecoderJpegSupported) X(nvjpegDecoderStateCreate) \
    X(nvjpegDestroy) X(nvjpegEncode) X(nvjpegEncodeGetBufferSize) X(nvjpegEncodeImage) \
    X(nvjpegEncodeRetrieveBitstream) X(nvjpegEncodeRetrieveBitstreamDevice) X(nvjpegEncodeYUV) \
    X(nvjpegEncoderParamsCopyMetadata) X(nvjpegEncoderParamsCopyQuantizationTables) \
    X(nvjpegEncoderParamsCreate) X(nvjpegEncoderParamsDestroy) X(nvjpegEncoderParamsSetEncoding) \
    X(nvjpegEncoderParamsSetOptimizedHuffman) X(nvjpegEncoderParamsSetQuality) \
    X(nvjpegEncoderParamsSetRestartInterval) X(nvjpegEncoderParamsSetSamplingFactors) \
    X(nvjpegEncoderStateCreate) X(nvjpegEncoderStateCreateWithBackend) \
    X(nvjpegEncoderStateDestroy) X(nvjpegGetCudartProperty) X(nvjpegGetDeviceMemoryPadding) \
    X(nvjpegGetHardwareDecoderInfo) X(nvjpegGetHardwareEncoderInfo) X(nvjpegGetImageInfo) \
    X(nvjpegGetPinnedMemoryPadding) X(nvjpegGetProperty) X(nvjpegJpegStateCreate) \
    X(nvjpegJpegStateDestroy) X(nvjpegJpegStreamCreate) X(nvjpegJpegStreamDestroy) \
    X(nvjpegJpegStreamGetChromaSubsampling) X(nvjpegJpegStreamGetComponentDimensions) \
    X(nvjpegJpegStreamGetComponentsNum) X(nvjpegJpegStreamGetExifOrientation) \
    X(nvjpegJpegStreamGetFrameDimensions) X(nvjpegJpegStreamGetJpegEncoding) \
    X(nvjpegJpegStreamGetSamplePrecision) X(nvjpegJpegStreamParse) X(nvjpegJpegStreamParseHeader) \
    X(nvjpegJpegStreamParseTables) X(nvjpegSetDeviceMemoryPadding) X(nvjpegSetPinnedMemoryPadding) \
    X(nvjpegStateAttachDeviceBuffer) X(nvjpegStateAttachPinnedBuffer)

/* NVENC exports only two functions, and one fills in a table of these, which is in this order. */
#define NVENC_TABLE(X, SKIP) \
    X(nvEncOpenEncodeSession) X(nvEncGetEncodeGUIDCount) X(nvEncGetEncodeProfileGUIDCount) \
    X(nvEncGetEncodeProfileGUIDs) X(nvEncGetEncodeGUIDs) X(nvEncGetInputFormatCount) \
    X(nvEncGetInputFormats) X(nvEncGetEncodeCaps) X(nvEncGetEncodePresetCount) \
    X(nvEncGetEncodePresetGUIDs) X(nvEncGetEncodePresetConfig) X(nvEncInitializeEncoder) \
    X(nvEncCreateInputBuffer) X(nvEncDestroyInputBuffer) X(nvEncCreateBitstreamBuffer) \
    X(nvEncDestroyBitstreamBuffer) X(nvEncEncodePicture) X(nvEncLockBitstream) \
    X(nvEncUnlockBitstream) X(nvEncLockInputBuffer) X(nvEncUnlockInputBuffer) \
    X(nvEncGetEncodeStats) X(nvEncGetSequenceParams) X(nvEncRegisterAsyncEvent) \
    X(nvEncUnregisterAsyncEvent) X(nvEncMapInputResource) X(nvEncUnmapInputResource) \
    X(nvEncDestroyEncoder) X(nvEncInvalidateRefFrames) X(nvEncOpenEncodeSessionEx) \
    X(nvEncRegisterResource) X(nvEncUnregisterResource) X(nvEncReconfigureEncoder) SKIP() \
    X(nvEncCreateMVBuffer) X(nvEncDestroyMVBuffer) X(nvEncRunMotionEstimationOnly) SKIP() \
    X(nvEncSetIOCudaStreams) X(nvEncGetEncodePresetConfigEx) X(nvEncGetSequenceParamEx) \
    X(nvEncRestoreEncoderState) X(nvEncLookaheadPicture)
/* clang-format on */
