/* Uses NVTX through NVIDIA's own headers. */
#define _GNU_SOURCE
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <unistd.h>

#include "cases.h"

#define PRINT_LEVEL(call) printf("%d ", call)

static nvtxEventAttributes_t named(const char *name)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
}

static void *end_elsewhere(void *range)
{
    nvtxNameOsThreadW((uint32_t)pthread_self(), L"wörker");
    nvtxMarkA("in worker");
    nvtxRangeEnd(*(nvtxRangeId_t *)range);
    return NULL;
}

CASE(ranges)
{
    pthread_t worker;
    nvtxNameOsThreadA((uint32_t)gettid(), "boss");
    PRINT_LEVEL(nvtxRangePushA("outer"));
    PRINT_LEVEL(nvtxRangePushW(L"wide 日本 𝄞"));
    nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxRangeStartW(L"second");
    PRINT_LEVEL(nvtxRangePop());
    nvtxMarkW(L"wide mark");
    pthread_create(&worker, NULL, end_elsewhere, &first);
    pthread_join(worker, NULL);
    nvtxRangeEnd(second);
    PRINT_LEVEL(nvtxRangePop());
    PRINT_LEVEL(nvtxRangePop());
}

CASE(domains)
{
    nvtxDomainHandle_t io = nvtxDomainCreateA("io"), net = nvtxDomainCreateW(L"nët");
    char text[] = "registered";
    nvtxEventAttributes_t event = named("read");
    PRINT_LEVEL(nvtxDomainRangePushEx(io, &event));
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(net, text);
    text[0] = '?';
    PRINT_LEVEL(nvtxDomainRangePushEx(net, &event));
    PRINT_LEVEL(nvtxDomainRangePop(nvtxDomainCreateA("io"))); /* across the other domain's range */
    event.message.registered = nvtxDomainRegisterStringW(net, L"wide registered");
    nvtxDomainRangeEnd(net, nvtxDomainRangeStartEx(net, &event));
    nvtxDomainMarkEx(io, &event);
    PRINT_LEVEL(nvtxDomainRangePop(net));
    nvtxDomainDestroy(io);
}

#define MARK_WITH(type, field, value) \
    event = named(#type); \
    event.payloadType = NVTX_PAYLOAD_TYPE_##type; \
    event.payload.field = value; \
    nvtxMarkEx(&event)

CASE(attributes)
{
    nvtxDomainHandle_t other = nvtxDomainCreateA("other");
    nvtxNameCategoryA(7, "loading");
    nvtxDomainNameCategoryW(other, 7, L"saving");
    nvtxEventAttributes_t event = named("styled");
    event.category = 7;
    event.colorType = NVTX_COLOR_ARGB;
    event.color = 0xff12ab34;
    nvtxRangePushEx(&event);
    nvtxRangePop();
    event.message.ascii = "styled elsewhere";
    event.color = 0;
    nvtxDomainRangeEnd(other, nvtxDomainRangeStartEx(other, &event));

    MARK_WITH(UNSIGNED_INT64, ullValue, UINT64_MAX);
    MARK_WITH(INT64, llValue, INT64_MIN);
    MARK_WITH(DOUBLE, dValue, 0.1);
    MARK_WITH(UNSIGNED_INT32, uiValue, UINT32_MAX);
    MARK_WITH(INT32, iValue, -5);
    MARK_WITH(FLOAT, fValue, 1.5F);

    nvtxResourceAttributes_t resource = {.version = NVTX_VERSION, .size = sizeof resource};
    resource.identifierType = NVTX_RESOURCE_TYPE_GENERIC_HANDLE;
    resource.identifier.ullValue = 4242;
    resource.messageType = NVTX_MESSAGE_TYPE_ASCII;
    resource.message.ascii = "the pool";
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(other, &resource));
}

CASE(odd)
{
    static wchar_t long_wide[1000];
    for (size_t i = 0; i + 1 < sizeof long_wide / sizeof *long_wide; i++)
        long_wide[i] = L'é';
    nvtxMarkW(long_wide);
    nvtxMarkW((wchar_t[]){0xd800, 0x110000, 0});
    nvtxMarkA(NULL);
    nvtxMarkW(NULL);
    nvtxMarkEx(NULL);
    nvtxRangePushEx(NULL);
    nvtxRangePop();
    nvtxRangeEnd(12345);
    nvtxDomainRegisterStringA(nvtxDomainCreateA(NULL), NULL);
}

/* Domains, strings and categories from before a fork are still known after it. */
CASE(forked)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("kept");
    nvtxDomainNameCategoryA(domain, 1, "kept category");
    nvtxEventAttributes_t event = named(NULL);
    event.category = 1;
    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    event.message.registered = nvtxDomainRegisterStringA(domain, "kept string");
    nvtxDomainMarkEx(domain, &event);
    if (fork() == 0)
        nvtxDomainMarkEx(domain, &event);
}

MAIN(LISTED(ranges), LISTED(domains), LISTED(attributes), LISTED(odd), LISTED(forked))
