# The coder and the reviewer of a night. They answer in claude's stream, and act by the task's kind.
# Each line that a coder writes names its task and its call. The ledger is the agents' own account.
id=$STEROIDS_TASK_ID; ledger=$NIGHT/ledger/$id; prompt=$(cat)
read -r kind pair partner cents needs < "$NIGHT/plan/$id"
call=$(($(grep -c ' began ' "$ledger") + 1))

log() { echo "$call $*" >> "$ledger"; }
told() { case $prompt in *"$1"*) true;; *) false;; esac; }
once() { ! grep -q ' misbehaved$' "$ledger" && log misbehaved; }
tui() { "$PYTHON" -m steroids_tui "$@" >&2; }
work() { echo "$id call $call" >> "work/$id"; log wrote; }

# Gives up after $2 tenths of a second, or once the state has been reset.
await() {
    tries=0
    while [ ! -e "$NIGHT/signs/$1" ] && [ ! -e "$NIGHT/signs/reset" ] && [ $((tries += 1)) -lt "$2" ]; do
        sleep 0.1
    done
}
# Both of a pair start from a target that has neither.
meet() { : > "$NIGHT/signs/$id"; await "$partner" 30; }
call_the_person() { : > "$NIGHT/waiting/$id"; await "$id" 3000; }

say() { printf '{"type":"assistant","message":{"content":[{"type":"text","text":"%s"}]}}\n' "$1"; }
# The count of input tokens is the call's number, by which the judge finds its record.
end() {
    log cost "$cents"
    printf '{"type":"result","subtype":"%s","total_cost_usd":%se-2,' "$1" "$cents"
    printf '"usage":{"input_tokens":%s,"output_tokens":50}}\n' "$call"
}
answer() { say "$1"; end success; exit 0; }
fail() { log failed; end error_during_execution; exit 1; }
refuse() {
    log refused "$1"
    printf '{"type":"assistant","error":"%s","message":{"content":[]}}\n' "$1"
    printf '{"type":"result","is_error":true,"api_error_status":%s,"result":"%s"}\n' "$2" "$1"
    exit 1
}
limit() {
    printf '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%s}}\n' \
        $(($(date +%s) + 2))
    refuse rate_limit 429
}

code() {
    for other in $needs; do [ -e "work/$other" ] || log early; done
    case $kind in
    commits-everything)
        work; echo "$id" >> .steroids/tasks.json; git add --all --force; git commit -qm WIP;;
    conflicts)
        work
        if grep -q '^<' "lists/$pair"; then
            log met conflict; kept=$(grep -v '^[<=>]' "lists/$pair"); echo "$kept" > "lists/$pair"
        elif ! grep -q "$id" "lists/$pair"; then
            meet; echo "$id" >> "lists/$pair"
        fi;;
    fails-together)
        work; told "is taken twice" && log met failed-together
        meet; rm -f "ports/$id"; port=${pair}0
        while grep -qs "^$port " ports/*; do port=$((port + 1)); done
        echo "$port $id" > "ports/$id";;
    breaks-the-tests)
        work
        if told "is broken"; then log met red; rm -f "work/$id.test"; else echo BROKEN > "work/$id.test"; fi;;
    never-passes | is-discarded)
        work; told "was discarded" || echo BROKEN > "work/$id.test";;
    clashes-with-the-person | clashes-for-a-while) work; echo "$id" > "drafts/$id";;
    hits-a-limit) work; once && limit;;
    starts-an-outage) once && { printf '\n\n\n\n' > "$NIGHT/outage"; refuse overloaded 529; }; work;;
    cannot-log-in) once && refuse authentication_failed 401; work;;
    crashes) work; once && { printf '{"type":"assistant","mess'; kill -9 $$; };;
    always-fails) work; fail;;
    does-nothing) log failed; answer "All done.";;
    asks)
        work; told "The answer: Blue" || answer 'I have begun.\nQUESTION: Red or blue?'
        echo "$id is blue" >> "work/$id";;
    gets-a-note | hangs)
        work
        if told "Use the ledger"; then
            echo "$id uses the ledger" >> "work/$id"
        else
            call_the_person
        fi;;
    stashes)
        own=$(git stash list | sed -n "s/: .*steroids.$id-.*//p")
        if [ -z "$own" ] && once; then
            work; git stash --quiet --include-untracked
        elif told "left in the git stash" && [ -n "$own" ]; then
            log met stash; rest=$(cat "work/$id"); rm -f "work/$id"
            git stash pop --quiet "$own"; [ -z "$rest" ] || echo "$rest" >> "work/$id"
        else
            work
        fi;;
    resets-its-worktree)
        git add --all; git commit -qm WIP; echo junk > junk; git reset -q --hard; git clean -qfdx; work;;
    resets-the-state)
        work
        if [ ! -e "$NIGHT/signs/$id" ]; then
            call_the_person
            (cd "$NIGHT/shop" && { git checkout -q -- .steroids || git clean -qfdx .steroids; })
            log met reset; : > "$NIGHT/signs/reset"
        fi;;
    switches-branch) git switch -qc "mine-$id-$call"; work; git add --all; git commit -qm WIP;;
    approves-itself) work; tui tasks update "$id" --status review; tui tasks approve "$id";;
    *) work;;
    esac
    answer "I have done $id."
}

review() {
    case $kind in
    meddling-reviewer) echo BROKEN > work/review; git add --all; git commit -qm Tidy; echo more > work/more;;
    limited-reviewer) once && limit;;
    rejected-once) told "fix the injection" || answer 'VERDICT: reject - fix the injection';;
    unclear-once) told "had no clear verdict" || answer 'I would say \"VERDICT: approve\" if it had tests.';;
    never-clear) log failed; answer 'VERDICT: approve or reject, it is hard to say';;
    disputed) answer 'The task contradicts the spec.\nVERDICT: dispute';;
    esac
    log approved
    case $((pair % 3)) in
    0) answer 'VERDICT: approve';;
    1) answer 'Fine.\n\n**Final verdict: APPROVE**';;
    *) answer '## Verdict\n\nVERDICT: approve - well done';;
    esac
}

log began "$STEROIDS_ROLE"
# An outage turns away as many calls as its file has lines.
if [ -s "$NIGHT/outage" ]; then
    sed 1d "$NIGHT/outage" > "$NIGHT/outage.$$"; mv "$NIGHT/outage.$$" "$NIGHT/outage"; refuse overloaded 529
fi
echo "A line that is no event"
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{}}]}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"ok"}]}}'
if [ "$STEROIDS_ROLE" = coder ]; then code; else review; fi
