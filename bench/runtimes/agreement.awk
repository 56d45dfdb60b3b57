# Reads perf's folded stacks, and then ours. Prints the percentage of our samples whose chain perf
# has too. It compares the frames that match the environment's OWN, with recursion collapsed.
#
# It allows for what frame pointers get wrong. They skip the caller of a function that has no frame:
# the innermost one, or systemstack up to Go 1.20. And there they lead from mcall and morestack into
# a goroutine that the thread has left.
function read_own_frames(    all, size, i) {
    size = split(substr($0, 1, length($0) - length($NF) - 1), all, ";")
    count = switcher = 0
    for (i = 1; i <= size; i++) {
        if (all[i] ~ /^runtime\.(mcall|morestack)/)
            count = switcher = 0
        if (all[i] ~ ENVIRON["OWN"] && (!count || all[i] != frames[count]))
            frames[++count] = all[i]
        if (all[i] ~ /^runtime\.systemstack/)
            switcher = count
    }
    leaf_caller = all[size] == frames[count] ? count - 1 : count
}

function chain_without(one, other,    chain, i) {
    for (i = 1; i <= count; i++)
        if (i != one && i != other)
            chain = chain ";" frames[i]
    return chain
}

{ read_own_frames() }
!count { next }
NR == FNR {
    perf[chain_without(0, 0)]
    next
}
{ total += $NF }
chain_without(0, 0) in perf || chain_without(leaf_caller, 0) in perf ||
chain_without(0, switcher - 1) in perf || chain_without(leaf_caller, switcher - 1) in perf {
    agreed += $NF
}
END { print 100 * agreed / total }
