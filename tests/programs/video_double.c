/* Stands for the driver's libcuda, libnvcuvid and libnvidia-encode, as far as FFmpeg needs them to
 * transcode. It decodes nothing, and encodes a picture as its time. The test adds every other
 * function, as one that succeeds. */
#include <ffnvcodec/dynlink_cuda.h>
#include <ffnvcodec/dynlink_nvcuvid.h>
#include <ffnvcodec/nvEncodeAPI.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 160, HEIGHT = 128, SURFACES = 8, ENGINE_US = 2000 };

static char memory[WIDTH * HEIGHT * 4];

/* NOLINTBEGIN(readability-identifier-naming): the driver's names. */

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int *major, int *minor)
{
    *major = *minor = 9;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value)
{
    *value = 32;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(void **address)
{
    *address = memory;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(void **handle) __attribute__((alias("cuMemAlloc_v2")));
CUresult cuvidCreateDecoder(void **handle) __attribute__((alias("cuMemAlloc_v2")));

CUresult cuvidGetDecoderCaps(CUVIDDECODECAPS *caps)
{
    caps->bIsSupported = 1;
    caps->nMaxWidth = caps->nMaxHeight = caps->nMaxMBCount = 4096;
    return CUDA_SUCCESS;
}

CUresult cuvidCreateVideoParser(CUVIDPARSERPARAMS **parser, const CUVIDPARSERPARAMS *given)
{
    *parser = memcpy(malloc(sizeof *given), given, sizeof *given);
    return CUDA_SUCCESS;
}

CUresult cuvidParseVideoData(const CUVIDPARSERPARAMS *parser, const CUVIDSOURCEDATAPACKET *packet)
{
    static int pictures;
    if (!packet->payload_size)
        return CUDA_SUCCESS;
    CUVIDEOFORMAT format = {.codec = parser->CodecType,
                            .progressive_sequence = 1,
                            .coded_width = WIDTH,
                            .coded_height = HEIGHT,
                            .display_area = {0, 0, WIDTH, HEIGHT},
                            .chroma_format = cudaVideoChromaFormat_420};
    if (!pictures)
        parser->pfnSequenceCallback(parser->pUserData, &format);
    int surface = pictures++ % SURFACES;
    parser->pfnDecodePicture(parser->pUserData, &(CUVIDPICPARAMS){.CurrPicIdx = surface});
    parser->pfnDisplayPicture(parser->pUserData,
                              &(CUVIDPARSERDISPINFO){surface, 1, .timestamp = packet->timestamp});
    return CUDA_SUCCESS;
}

CUresult cuvidMapVideoFrame64(void *decoder, int surface, void **address, unsigned *pitch)
{
    (void)decoder, (void)surface;
    usleep(ENGINE_US);
    *pitch = WIDTH;
    return cuMemAlloc_v2(address);
}

/* NOLINTEND(readability-identifier-naming) */

static NVENCSTATUS succeed(void)
{
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS open_session(NV_ENC_OPEN_ENCODE_SESSION_EX_PARAMS *given, void **encoder)
{
    *encoder = given->device;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS count_codecs(void *encoder, uint32_t *count)
{
    *count = 1;
    return encoder ? NV_ENC_SUCCESS : NV_ENC_ERR_INVALID_ENCODERDEVICE;
}

static NVENCSTATUS list_codecs(void *encoder, GUID *codecs, uint32_t room, uint32_t *count)
{
    (void)room;
    *codecs = NV_ENC_CODEC_H264_GUID;
    return count_codecs(encoder, count);
}

static NVENCSTATUS get_capability(void *encoder, GUID codec, NV_ENC_CAPS_PARAM *asked, int *value)
{
    (void)encoder, (void)asked;
    *value = 4096;
    return memcmp(&codec, &NV_ENC_CODEC_H264_GUID, sizeof codec) ? NV_ENC_ERR_INVALID_PARAM
                                                                 : NV_ENC_SUCCESS;
}

static NVENCSTATUS create_output(void *encoder, NV_ENC_CREATE_BITSTREAM_BUFFER *buffer)
{
    (void)encoder;
    buffer->bitstreamBuffer = calloc(1, sizeof(uint64_t));
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS lock_input(void *encoder, NV_ENC_LOCK_INPUT_BUFFER *buffer)
{
    (void)encoder;
    buffer->bufferDataPtr = memory;
    buffer->pitch = WIDTH;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS encode(void *encoder, NV_ENC_PIC_PARAMS *picture)
{
    (void)encoder;
    if (picture->outputBitstream)
        *(uint64_t *)picture->outputBitstream = picture->inputTimeStamp;
    return NV_ENC_SUCCESS;
}

static NVENCSTATUS lock_output(void *encoder, NV_ENC_LOCK_BITSTREAM *output)
{
    (void)encoder;
    usleep(ENGINE_US);
    output->bitstreamBufferPtr = output->outputBitstream;
    output->bitstreamSizeInBytes = sizeof(uint64_t);
    output->outputTimeStamp = *(uint64_t *)output->outputBitstream;
    output->pictureType = NV_ENC_PIC_TYPE_IDR;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPIGetMaxSupportedVersion(uint32_t *version)
{
    *version = UINT8_MAX;
    return NV_ENC_SUCCESS;
}

NVENCSTATUS NvEncodeAPICreateInstance(NV_ENCODE_API_FUNCTION_LIST *functionList)
{
    NV_ENCODE_API_FUNCTION_LIST *table = functionList;
    for (void **entry = (void **)&table->nvEncOpenEncodeSession; entry < table->reserved2; entry++)
        *entry = (void *)succeed;
    table->nvEncOpenEncodeSessionEx = open_session;
    table->nvEncGetEncodeGUIDCount = count_codecs;
    table->nvEncGetEncodeGUIDs = list_codecs;
    table->nvEncGetEncodeCaps = get_capability;
    table->nvEncCreateBitstreamBuffer = create_output;
    table->nvEncLockInputBuffer = lock_input;
    table->nvEncEncodePicture = encode;
    table->nvEncLockBitstream = lock_output;
    return NV_ENC_SUCCESS;
}
