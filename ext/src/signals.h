/* Lets a run be saved when the process is about to be killed: by SIGINT, SIGTERM, SIGHUP or
 * SIGQUIT, or by PHP itself when a builtin outlasts max_execution_time. The process then ends just
 * as it would have. A signal that the program or its server handles or ignores is left alone.
 *
 * Signals belong to the process, so in a threaded server these functions do nothing. */
#pragma once

/* Saves what there is. `signal` is 0 if PHP's time limit is ending the process. It may be called
 * from a signal handler; none of the program's code runs afterwards. */
typedef void last_act(int signal);

/* From MINIT and MSHUTDOWN. */
void signals_startup(void);
void signals_shutdown(void);

/* Catches those of the signals that would kill the process now. It may be called again, to end a
 * hold or to catch a signal that the program has given back. */
void signals_catch(last_act *act);
/* Makes a signal wait for one of the other two calls, so that the run can be changed in peace. */
void signals_hold(void);
/* Stops catching. If a signal has been waiting, it ends the process here. */
void signals_release(void);
