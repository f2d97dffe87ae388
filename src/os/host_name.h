#pragma once

// The machine's name, or in a container the container's; "" when it has none. The caller frees it.
char *host_name(void);
