/* Works out an unwind rule from the instructions themselves, for code that has no tables. It needs
 * no symbols. It assumes only that the code keeps to the ABI, and gives up when in doubt. */
#pragma once

#include "base/vector.h"
#include "symbols/budget.h"
#include "symbols/image.h"

/* What is known of one image's code. All zeroes is nothing yet. */
struct prover {
    VECTOR(struct surveyed_block) blocks;
};

struct proof {
    struct place cfa;
    struct place places[MOST_REGISTERS];
    size_t place_count;
};

void prover_deinit(struct prover *prover);

/* `interrupted` says that `pc` is the next instruction to run, not a return address. */
bool prove_rule(struct prover *prover, const struct image *image, struct budget *budget,
                uint64_t pc, bool interrupted, struct proof *proof);

/* Where the function with the byte at `address` starts; 0 if that can't be proved. */
uint64_t prove_function_start(struct prover *prover, const struct image *image,
                              struct budget *budget, uint64_t address);
