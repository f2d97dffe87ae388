// The standard streams, which carry UTF-8 text or plain bytes on every system.
#pragma once

// Call this before anything is written. The console is put back as it was at exit.
void console_prepare(void);

// Puts the console back now, for a program that is about to share it.
void console_restore(void);
