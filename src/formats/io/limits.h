/* Limits on the memory and time that reading one file may take. Each is far above what real files
 * need, and is stated in docs/formats.md. */
#pragma once

enum {
    MIB = 1 << 20,

    /* A file that is parsed whole, or one document of a JSON file. */
    MAX_DOCUMENT_SIZE = 256 * MIB,
    /* Parsed, a document takes far more room than its text, so its values are counted too. */
    MAX_DOCUMENT_VALUES = 10 * 1000 * 1000,
    MAX_UNPACKED_PPROF_SIZE = 1024 * MIB,
    MAX_PPROF_FRAMES = 200 * 1000 * 1000,
    /* What we write, to stay within the limits on size when the file is read again. */
    MAX_WRITTEN_PPROF_FRAMES = 60 * 1000 * 1000,
    MAX_PPROF_COMMENTS = 10 * 1000,
    MAX_LINE_SIZE = 16 * MIB,
    MAX_NESTING = 64,

    MAX_STACK_DEPTH = 250 * 1000,
    /* Distinct call chains in one file. Every prefix of a chain counts as a chain too. */
    MAX_CHAINS = 20 * 1000 * 1000,
    MAX_TIMED_STACKS = 10 * 1000 * 1000,
    MAX_LABELLED_THREADS = 10 * 1000,
    /* Text that has shown no frame after this many bytes is not taken for a stack log. */
    MAX_LOG_PREAMBLE = 64 * MIB,

    /* Against gzip bombs: once the decompressed data passes this size, it may be at most
     * MAX_INFLATION_RATIO times as large as the compressed data. */
    FREE_INFLATION_SIZE = 128 * MIB,
    MAX_INFLATION_RATIO = 300,
};
