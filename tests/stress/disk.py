"""The other half of faulty_disk.cc: reads its journal, and cuts the power."""

import contextlib
import errno
import fcntl
import os
import struct
from dataclasses import dataclass, field

from harness import BIN_DIR

BLOCK = 4096
RECORD = struct.Struct("6Q")
WRITE, TRUNCATE, SYNC, FAILED_SYNC, FOLDER_SYNC, FAULT = range(6)


@dataclass
class File:
    """How a file on the disk differs from what reading it shows."""

    # Its size at its last sync, if it has changed since.
    size: int | None = None
    truncated: bool = False
    # The old contents of blocks that the next sync will write.
    dirty: dict = field(default_factory=dict)
    # And of those that a failed sync gave up on. Linux writes them only if they change again.
    abandoned: dict = field(default_factory=dict)

    def change(self, size, blocks, old):
        if self.size is None:
            self.size = size
        for index, block in enumerate(blocks):
            before = old[index * BLOCK : (index + 1) * BLOCK]
            self.dirty.setdefault(block, self.abandoned.pop(block, before))

    def cut_power(self, path, rng, survival):
        # Blocks reach the disk in any order, but a truncation happens whole or not at all.
        if survival is None:
            survival = rng.choice([0, 1] if self.truncated else [0, 0, 0.5, 0.95])
        lost = {block: old for block, old in self.dirty.items() if rng.random() >= survival}
        keeps_size = self.size is None or rng.random() < survival
        size = path.stat().st_size if keeps_size else self.size
        with path.open("r+b") as file:
            for block, old in (self.abandoned | lost).items():
                os.pwrite(file.fileno(), old.ljust(BLOCK, b"\0"), block * BLOCK)
            file.truncate(size)


class Disk:
    """Puts the data folder of a daemon that has not started yet behind the layer."""

    def __init__(self, daemon):
        self._daemon = daemon
        self._journal = daemon.dir / "journal"
        daemon.data_dir.mkdir(mode=0o700, exist_ok=True)
        daemon.env |= {
            "LD_PRELOAD": BIN_DIR / "libfaulty_disk.so",
            "DISK_ROOT": daemon.data_dir.resolve(),
            "DISK_JOURNAL": self._journal,
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        self.has_failed = False
        self.fail_at(0)
        self._settle()

    def fail_at(self, number, error=errno.EIO):
        """Counts writes and syncs from each start of the daemon, from 1."""
        self._daemon.env |= {"DISK_FAIL_AT": number, "DISK_ERRNO": error}

    @contextlib.contextmanager
    def stalled(self):
        with self._journal.open("rb") as journal:
            fcntl.flock(journal, fcntl.LOCK_EX)
            yield

    def catch_up(self):
        """Must be called between the daemon's death and its next start."""
        journal = self._journal.read_bytes()
        self._journal.write_bytes(b"")
        at = 0
        while at + RECORD.size <= len(journal):
            event, inode, size, first, end, length = RECORD.unpack_from(journal, at)
            at += RECORD.size + length
            # A record that the kill cut short is of a call that was never made.
            if at <= len(journal):
                self.apply(event, inode, size, range(first, end), journal[at - length : at])

    def cut_power(self, rng, survival=None):
        """Drops, from a dead daemon's folder, what it had not synced. Each such block stays with
        the chance `survival`, which is by default chosen for each file."""
        self.catch_up()
        for folder in self._folders():
            for path in list(folder.iterdir()):
                if not path.is_file():
                    continue
                if path.name not in self._names.get(folder.stat().st_ino, ()):
                    path.unlink()
                elif file := self._files.pop(path.stat().st_ino, None):
                    file.cut_power(path, rng, survival)
        self._settle()

    def apply(self, event, inode, size, blocks, payload):
        file = self._files.setdefault(inode, File())
        if event in (WRITE, TRUNCATE):
            # A new file, which may have the number of one that was removed.
            if size == 0 and not file.truncated:
                file = self._files[inode] = File()
            file.change(size, blocks, payload)
            file.truncated |= event == TRUNCATE
        elif event == SYNC:
            self._files[inode] = File(abandoned=file.abandoned)
        elif event == FAILED_SYNC:
            file.abandoned |= file.dirty
            file.dirty = {}
        elif event == FOLDER_SYNC:
            self._names[inode] = set(payload.decode().split("/"))
        elif event == FAULT:
            self.has_failed = True

    def _folders(self):
        root = self._daemon.data_dir
        return [root, *(path for path in root.rglob("*") if path.is_dir())]

    def _settle(self):
        """Takes the folder, as it is now, to be all on the disk."""
        self._journal.write_bytes(b"")
        self._files = {}
        self._names = {folder.stat().st_ino: set(os.listdir(folder)) for folder in self._folders()}
