"""An outside engine starts this in place of a player's program: connect.py SEAT.

It hands its standard input and output to the guest, and lives for as long as the player does.
"""

import os
import socket
import sys

ADDRESS = "\0prizefight-players"

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as guest:
        guest.connect(ADDRESS)
        socket.send_fds(guest, [sys.argv[1].encode()], [0, 1])
        os.closerange(0, 2)
        guest.recv(1)
