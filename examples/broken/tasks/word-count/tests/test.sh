#!/bin/sh
if [ "$(cat /app/count.txt)" = "$(wc -w < /etc/os-release)" ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt
