#!/bin/sh
if [ "$(redis-cli -h cache get limit:guest)" = "100" ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
