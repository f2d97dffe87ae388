// Programs whose runtime the agent cannot enter, where their file tells as much.
#pragma once

// Looks at the program that a command names.
void foreign_program_examine(const char *command);
// Why that program cannot be profiled, or NULL.
const char *foreign_program_obstacle(void);
