"""Run by gdb, attached to a process or a core: compares every thread's stack with ours.

$OUR_DUMP names the output of `xhstack dump --format json`. Addresses, inlined frames and lines
must be the same; a name may be an alias. The last line printed is "agreed on N frames" or the
first difference.
"""
import collections
import functools
import itertools
import json
import os
import re
import subprocess

import gdb


def gdb_frames(thread):
    thread.switch()
    frame = gdb.newest_frame()
    while frame:
        # gdb deduces these from call sites; they aren't on the stack.
        if frame.type() != gdb.TAILCALL_FRAME and not inlined_in_tail_call(frame):
            yield frame
        frame = frame.older()


def inlined_in_tail_call(frame):
    while frame and frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    return frame and frame.type() == gdb.TAILCALL_FRAME


@functools.cache
def symbols_in(module):
    """Each name's addresses, from the module and its debug file."""
    addresses = collections.defaultdict(set)
    for file in gdb.objfiles():
        if os.path.realpath((file.owner or file).filename) != module:
            continue
        for table in [], ["--dynamic"]:
            listed = subprocess.run(["nm", "--defined-only", *table, file.filename], capture_output=True)
            for line in listed.stdout.decode().splitlines():
                address, _, name = line.split(maxsplit=2)
                addresses[name.split("@")[0]].add(address)
    return addresses


def same_function(module, ours, theirs):
    if not ours or not theirs:
        return not ours and not theirs
    # gdb keeps parameters, clone marks, versions and Rust's hashes.
    theirs = re.sub(r"\[[0-9a-f]+\]::", "::", theirs)
    if re.fullmatch(re.escape(ours) + r"([(.\[@].*|::h[0-9a-f]{16})?", theirs):
        return True
    if module == "[vdso]":
        return theirs == "__vdso_" + ours
    return bool(symbols_in(module)[ours] & symbols_in(module)[theirs])


def lines_of(frame):
    """Of several rows for the address at which a thread stands, gdb prefers a statement's."""
    place = frame.find_sal()
    rows = place.symtab.linetable() if place.symtab and frame.level() == 0 else []
    return {place.line} | {row.line for row in rows if row.pc == frame.pc()}


def difference(ours, theirs, running):
    if int(ours["address"], 16) != theirs.pc():
        return f"address {theirs.pc():#x}"
    if theirs.type() == gdb.SIGTRAMP_FRAME:
        return None
    if not same_function(ours.get("module"), ours.get("function"), theirs.name()):
        return f"function {theirs.name()}"
    if not running and (ours.get("line") or 0) not in lines_of(theirs):
        return f"line {theirs.find_sal().line}"
    return None


def compare():
    with open(os.environ["OUR_DUMP"], encoding="utf-8") as dump:
        threads = json.load(dump)["processes"][0]["threads"]
    our_threads = {thread["tid"]: thread for thread in threads}
    count = 0
    for thread in gdb.selected_inferior().threads():
        # In a core, gdb lists an exited main thread with a frame that has no registers.
        if our_threads[thread.ptid[1]].get("state") == "Z":
            continue
        ours, theirs = our_threads[thread.ptid[1]]["frames"], list(gdb_frames(thread))
        # Between calls, gdb picks lines and inlined frames to suit single-stepping.
        running = "wait" not in our_threads[thread.ptid[1]]
        if running:
            ours = list(itertools.dropwhile(lambda frame: frame.get("inlined"), ours))
            theirs = list(itertools.dropwhile(lambda frame: frame.type() == gdb.INLINE_FRAME, theirs))
        for our_frame, their_frame in zip(ours, theirs):
            if found := difference(our_frame, their_frame, running and our_frame is ours[0]):
                return f"gdb has {found} where we have {our_frame}"
        if len(ours) != len(theirs):
            return f"gdb has {len(theirs)} frames in thread {thread.ptid[1]}, we have {len(ours)}"
        count += len(ours)
    return f"agreed on {count} frames"


gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
print(compare())
