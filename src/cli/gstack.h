/* The command line of gstack and pstack. */
#pragma once

/* `name` is what we were called as. Returns the exit status. */
int gstack_main(const char *name, int argc, char **argv);
