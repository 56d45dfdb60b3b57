"""Run by gdb, attached to a process or a core: compares every thread's stack with ours.

$OUR_DUMP names the output of `xhstack dump --format json`. Addresses, inlined frames and lines
must be the same; a name may be an alias. The last line printed is "agreed on N frames" or the
first difference.
"""
import json
import os
import re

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


def address_of(name):
    try:
        said = gdb.execute(f"info address {name}", to_string=True)
    except gdb.error:
        return None
    found = re.search(r"0x[0-9a-f]+", said)
    return found and found.group()


def same_function(ours, theirs):
    if not ours or not theirs:
        return not ours and not theirs
    if theirs == ours or theirs.startswith((ours + "(", ours + ".", ours + "[", ours + "@")):
        return True
    return address_of(ours) is not None and address_of(ours) == address_of(theirs)


def difference(ours, theirs):
    if int(ours["address"], 16) != theirs.pc():
        return f"address {theirs.pc():#x}"
    if theirs.type() == gdb.SIGTRAMP_FRAME:
        return None
    if not same_function(ours.get("function"), theirs.name()):
        return f"function {theirs.name()}"
    if (ours.get("line") or 0) != theirs.find_sal().line:
        return f"line {theirs.find_sal().line}"
    return None


def compare():
    with open(os.environ["OUR_DUMP"], encoding="utf-8") as dump:
        threads = json.load(dump)["processes"][0]["threads"]
    our_stacks = {thread["tid"]: thread["frames"] for thread in threads}
    count = 0
    for thread in gdb.selected_inferior().threads():
        ours, theirs = our_stacks[thread.ptid[1]], list(gdb_frames(thread))
        for our_frame, their_frame in zip(ours, theirs):
            if found := difference(our_frame, their_frame):
                return f"gdb has {found} where we have {our_frame}"
        if len(ours) != len(theirs):
            return f"gdb has {len(theirs)} frames in thread {thread.ptid[1]}, we have {len(ours)}"
        count += len(ours)
    return f"agreed on {count} frames"


gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
print(compare())
