/* Calls that programs often make and the simulator lacks. Each fails, and says where it was made.
 */
#include "sim/cuda/api.h"

/* clang-format off */
#define UNSUPPORTED(X) \
    X(ArrayGetInfo) X(CreateSurfaceObject) X(CreateTextureObject) X(DestroySurfaceObject) \
    X(DestroyTextureObject) X(DeviceDisablePeerAccess) X(DeviceEnablePeerAccess) X(FreeArray) \
    X(GetChannelDesc) X(GraphAddChildGraphNode) X(GraphAddEventRecordNode) \
    X(GraphAddEventWaitNode) X(GraphAddMemAllocNode) X(GraphAddMemFreeNode) X(GraphAddNode) \
    X(GraphDebugDotPrint) X(GraphExecMemcpyNodeSetParams) X(GraphExecMemcpyNodeSetParams1D) \
    X(GraphicsGLRegisterBuffer) X(GraphicsGLRegisterImage) X(GraphicsMapResources) \
    X(GraphicsResourceGetMappedPointer) X(GraphicsSubResourceGetMappedArray) \
    X(GraphicsUnmapResources) X(GraphicsUnregisterResource) \
    X(GraphicsVDPAURegisterOutputSurface) X(GraphicsVDPAURegisterVideoSurface) \
    X(IpcCloseMemHandle) X(IpcGetEventHandle) X(IpcGetMemHandle) X(IpcOpenEventHandle) \
    X(IpcOpenMemHandle) X(Malloc3D) X(Malloc3DArray) X(MallocArray) X(Memcpy2DArrayToArray) \
    X(Memcpy2DFromArray) X(Memcpy2DFromArrayAsync) X(Memcpy2DToArray) X(Memcpy2DToArrayAsync) \
    X(Memcpy3D) X(Memcpy3DAsync) X(Memcpy3DPeer) X(Memcpy3DPeerAsync) X(MemcpyArrayToArray) \
    X(MemcpyFromArray) X(MemcpyFromArrayAsync) X(MemcpyPeer) X(MemcpyPeerAsync) X(MemcpyToArray) \
    X(MemcpyToArrayAsync) X(Memset3D) X(Memset3DAsync) X(OccupancyMaxActiveClusters) \
    X(OccupancyMaxPotentialClusterSize) X(StreamBeginCaptureToGraph)
/* clang-format on */

#define X(name) \
    API(cuda##name, (void), tell_unsupported("cuda" #name, __builtin_return_address(0)));
UNSUPPORTED(X)

struct channel_format {
    int bits[4], kind;
};

/* It cannot fail, and comes before the calls that name what is lacking. */
EXPORTED struct channel_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind)
{
    return (struct channel_format){{x, y, z, w}, kind};
}
