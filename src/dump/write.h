/* Writes a dump in each of its formats. `stacks` comes from `unique_stacks_make`, and `unique`
 * says whether that merged threads. The caller checks the stream for errors. */
#pragma once

#include <stdio.h>

#include "base/json_writer.h"
#include "dump/unique_stacks.h"

enum { LISTED_IDS = 8 };

void dump_write_text(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique, bool colour);
void dump_write_gstack(FILE *stream, const unique_stack_list *stacks);
void dump_write_json(FILE *stream, const struct dump *dump, const unique_stack_list *stacks,
                     bool unique);

/* The end of the text format: a sentence for each lock that is waited for, each chain of waits,
 * and each deadlock. */
void dump_write_verdict(FILE *stream, const struct dump *dump);

/* Appends words such as "flock on /srv/app/cache.lock", with unprintable bytes escaped. */
void describe_wait(struct buffer *text, const struct wait *wait);

/* Appends "mariadbd (pid 640)", and the ids of any other peers. There must be one. */
void describe_peers(struct buffer *text, const struct wait *wait);

/* Appends what `describe_wait` leaves out of a wait on a pipe or socket: its peers and its queue.
 */
void describe_other_end(struct buffer *text, const struct wait *wait);

/* Appends a sentence for each chain of waits: "worker 812 waits for mariadbd (pid 640)." */
void describe_chains(struct buffer *text, const struct dump *dump);

/* Appends a line for each of a frame's arguments and variables, after `indent` spaces. */
void describe_values(struct buffer *text, const struct php_frame_values *values, int indent);

/* Writes the members "args" and "locals" of a frame. */
void write_values_as_json(struct json_writer *json, const struct php_frame_values *values);

/* Appends the SQL or URL, with unprintable bytes escaped. One of more than `longest` bytes is cut.
 */
void describe_query(struct buffer *text, const struct php_query *query, size_t longest);

/* Whether the module at this path is libc, or the part of it that has threads. */
bool is_c_library(struct str module);

/* "worker" for a PHP server's, else "thread" or "process". `thread` may be NULL. */
const char *thread_noun(const struct thread_dump *thread, bool is_one_thread);

/* The name of the code of the signal that ended the process, such as "SEGV_MAPERR"; or empty. */
struct str signal_code_name(const struct process_dump *process);
