"""Mounts a copy-on-write view of each layer in a new mount namespace, and runs a command there.

It runs as a script: overlays.py FOLDER BYTES UID LAYER... -- COMMAND...
A LAYER is the name of a folder in FOLDER and then of its parts, the upper first, separated by spaces.
The view of layer N appears at FOLDER/views/N/view, and its changes may take BYTES.
If UID is not empty, we are root, and the view's files belong to that user.
"""

import ctypes
import os
import struct
import sys

NEW_MOUNTS, NEW_USER, NOSUID_NODEV, PRIVATE_TREE = 0x20000, 0x10000000, 6, 0x44000
OPEN_TREE, MOVE_MOUNT, MOUNT_SETATTR = 428, 429, 442  # these numbers are the same on every processor
HERE, CLONE, IDMAP, EMPTY_PATH, FROM_DESCRIPTOR = -100, 1, 0x100000, 0x1000, 4
libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: str | bytes | int | None) -> int:
    result: int = getattr(libc, function)(*(os.fsencode(a) if isinstance(a, str) else a for a in arguments))
    if result < 0:
        sys.exit(f"{function} {arguments[:2]}: {os.strerror(ctypes.get_errno())}")
    return result


def map_ids(process: object, uid_map: str, gid_map: str) -> None:
    for name, text in (("setgroups", "deny"), ("uid_map", uid_map), ("gid_map", gid_map)):
        with open(f"/proc/{process}/{name}", "w") as file:
            file.write(text)


def mapping_to(uid: str) -> int:
    """Returns a descriptor of a user namespace that maps our own ids to this one."""
    (ready, tell), (held, release) = os.pipe(), os.pipe()
    if (child := os.fork()) == 0:
        os.close(release)
        libc.unshare(NEW_USER)
        os.write(tell, b".")
        os.read(held, 1)
        os._exit(0)
    os.read(ready, 1)
    map_ids(child, f"{os.getuid()} {uid} 1", f"{os.getgid()} {uid} 1")
    namespace = os.open(f"/proc/{child}/ns/user", os.O_RDONLY)
    os.close(release)
    os.waitpid(child, 0)
    return namespace


def mount_view(names: str, place: str, size: str, mapping: int | None) -> None:
    layer, *parts = names.split()
    os.mkdir(place)
    call("mount", "tmpfs", place, "tmpfs", NOSUID_NODEV, f"size={size}")
    for name in ("lower", "upper", "work", "view"):
        os.mkdir(f"{place}/{name}")
    os.chmod(f"{place}/upper", 0o1777)
    if mapping is not None:
        tree = call("syscall", OPEN_TREE, HERE, layer, CLONE | os.O_CLOEXEC)
        call("syscall", MOUNT_SETATTR, tree, "", EMPTY_PATH, struct.pack("4Q", IDMAP, 0, 0, mapping), 32)
        call("syscall", MOVE_MOUNT, tree, "", HERE, layer := f"{place}/lower", FROM_DESCRIPTOR)
    # Without redirects, a file that has its old timestamp is still at its old path.
    options = "userxattr" if mapping is None else "redirect_dir=off,metacopy=off,index=off"
    lower = ":".join(f"{layer}/{part}" for part in parts)
    options += f",lowerdir={lower},upperdir={place}/upper,workdir={place}/work"
    call("mount", "overlay", f"{place}/view", "overlay", NOSUID_NODEV, options)


def main() -> None:
    end = sys.argv.index("--")
    folder, size, uid, *layers = sys.argv[1:end]
    own = os.getuid(), os.getgid()
    mapping = mapping_to(uid) if uid else None
    call("unshare", NEW_MOUNTS if uid else NEW_MOUNTS | NEW_USER)
    if not uid:
        map_ids("self", *(f"{each} {each} 1" for each in own))
    call("mount", None, "/", None, PRIVATE_TREE, None)
    os.chdir(folder)
    call("mount", "tmpfs", "views", "tmpfs", NOSUID_NODEV, None)
    for number, layer in enumerate(layers):
        mount_view(layer, f"views/{number}", size, mapping)
    os.execv(sys.argv[end + 1], sys.argv[end + 1 :])


if __name__ == "__main__":
    main()
