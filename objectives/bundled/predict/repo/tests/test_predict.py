import math
import subprocess
import sys

HEADER = "km,kg,stops,hour,weekday,rain,vehicle,zone,courier,minutes"


def test_there_is_a_number_for_each_open_row_even_with_a_new_courier_and_no_weight():
    known = [
        f"{1 + n % 9},2.0,{n % 3},{7 + n % 12},{n % 7},0.0,van,z{n % 2},c{n % 4},{8 + n % 9 * 3}"
        for n in range(99)
    ]
    asked = ["2.5,,1,9.5,0,0.0,van,z0,c1,", "7.0,3.0,0,20.0,6,1.5,bike,z9,c39,"]
    output = subprocess.check_output(
        [sys.executable, "predict.py"], input="\n".join([HEADER, *known, *asked]), text=True
    )
    assert [math.isfinite(float(line)) for line in output.splitlines()] == [True, True]
