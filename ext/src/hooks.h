/* Where the engine's events come in, and are passed to the runs under way. */
#pragma once

/* From MINIT and MSHUTDOWN. */
void hooks_install(void);
void hooks_uninstall(void);

/* Call before a run starts. */
void hooks_observe_all(void);
/* Call whenever a run has started or stopped. */
void hooks_reroute(void);
