"""Runs ClickHouse's embeddable build as a server, from the folder that holds its config.xml."""

import os
import sys

from chdb import _chdb  # chdb.query and sessions refuse SYSTEM START LISTEN; this one-shot entry allows it

# The ports stay open only while a query runs, so the last statement never ends.
WAIT = "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1, log_queries = 0 FORMAT Null"
LISTEN = "SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP"

# The format named here becomes the default of every HTTP reply.
sys.exit(_chdb.query(f"{LISTEN}; {WAIT}", "TabSeparated", path=f"{os.getcwd()}/db").error_message())
