/* Copying a thread that is off the CPU, with all its registers. It notices nothing. */
#pragma once

#include "capture/bpf/program.h"
#include "capture/capture.h"

/* Loads the program if need be. The result is CAPTURE_RUNNING if the thread is on a CPU, or got
 * there during the copy, and CAPTURE_UNAVAILABLE without BPF. */
enum capture_result capture_off_cpu(struct loaded_bpf *program, struct capture *capture);
