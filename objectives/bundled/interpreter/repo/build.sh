# This runs once, before the tests and the cases. Its time does not count.
python -m compileall -q --invalidation-mode checked-hash pebble
