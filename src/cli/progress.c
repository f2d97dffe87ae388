// The program shares the terminal, and may be in the middle of a line or a prompt. So the status
// goes at the right edge of the top row, and the cursor goes back to where it was.
#include "cli/progress.h"

#include "base/buffer.h"
#include "os/clock.h"
#include "os/terminal_size.h"
#include <inttypes.h>

enum {
    STATUS_WIDTH = 48
};

void progress_init(struct progress *progress, bool wanted)
{
    const char *kind = getenv("TERM");
    *progress = (struct progress){wanted && terminal_width(stderr) >= STATUS_WIDTH &&
                                  !(kind && strcmp(kind, "dumb") == 0)};
}

static void write_status(const char *style, const char *text)
{
    size_t column = max_u64(terminal_width(stderr), STATUS_WIDTH) - STATUS_WIDTH + 1;
    fprintf(stderr, "\0337\033[1;%zuH%s%-*.*s\033[m\0338", column, style, STATUS_WIDTH - 1,
            STATUS_WIDTH - 1, text);
}

void progress_show(struct progress *progress, const struct profile_info *info, uint64_t samples)
{
    if (!progress->enabled)
        return;
    struct buffer text AUTO_BUFFER = {0};
    buffer_printf(&text, " clrlens: %" PRIu64 " s, %" PRIu64 " samples", info->duration / SECOND,
                  samples);
    if (info->dropped_samples)
        buffer_printf(&text, ", %" PRIu64 " dropped", info->dropped_samples);
    write_status("\033[7m", buffer_text(&text));
    progress->shown = true;
}

void progress_deinit(struct progress *progress)
{
    if (progress->shown)
        write_status("", "");
}
