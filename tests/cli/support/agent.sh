# What the tests' command agents are made of. Each call leaves its brief, and a line in `calls`.
N=$INFINITE_NUMBER
A=$INFINITE_ATTEMPT
cat >"log/${N:-$INFINITE_ROLE}.$A.brief"
echo "${N:-$INFINITE_ROLE}.$A" >>log/calls

# Words that no other call has.
words() { od -An -N240 -tx4 /dev/urandom | tr 0-9 g-p; }
write() { words >"$INFINITE_OUTPUT"; }
costs() { echo "{\"cost_usd\": $1, \"input_tokens\": 500, \"output_tokens\": 100}" >"$INFINITE_USAGE"; }
await() { until eval "$1"; do sleep 0.02; done; }
calls() { wc -l <log/calls; }

# Stays for good, with a child in a session of its own, and notes both ids in `pids`.
hang() {
    perl -MPOSIX -e 'setsid; exec "sleep", 600' >/dev/null 2>&1 &
    printf '%s\n%s\n' $$ $! >>log/pids
    while :; do sleep 1; done
}
