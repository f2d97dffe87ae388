// Whatever is accepted for --merge-with must merge with itself, and be fit for every report.
#include "support/fuzz.h"
#include "views/coverage/gather.h"
#include "views/coverage/reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *sink;
    if (!sink && !(sink = fopen("/dev/null", "w")))
        abort();
    struct coverage coverage CLEANUP(coverage_deinit) = {0};
    for (int round = 0; round < 2; round++)
        if (!coverage_add_json(&coverage, span_of(data, size), NULL) || !coverage.modules)
            return 0;
    coverage_summarize(&coverage);
    coverage_write_cobertura(&coverage, sink);
    coverage_write_lcov(&coverage, sink);
    coverage_write_opencover(&coverage, sink);
    coverage_write_json(&coverage, sink);
    return 0;
}
