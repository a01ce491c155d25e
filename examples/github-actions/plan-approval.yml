# Passes only if each Plan that a pull request changes is approved in Planhouse.
#
# Copy this to .github/workflows/, set the three values under `env`, and make the job a required check. Each file or
# folder directly in PLANS is one Plan. The pull request's description gives its read-only link on a line of its own:
#
#   docs/plans/retries.md: https://plans.example.com/p/…#key=…&cap=…&role=readonly
name: Plan approval

# This event runs the workflow as the default branch has it, so a pull request cannot change the rule.
on:
  pull_request_target:
    types: [opened, edited, synchronize, reopened]

permissions:
  contents: read

env:
  SERVER: https://plans.example.com
  PLANS: docs/plans
  RULE: --approvals 1 --resolved # Add, for example: --require ada@example.com

jobs:
  plan-approval:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install planhouse
        run: npm install --global --ignore-scripts --allow-remote=root "$SERVER/planhouse.tgz"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      # The pull request's files are only read, and never run. A symbolic link among them becomes a plain file.
      - name: Check each changed Plan
        shell: bash
        env:
          NUMBER: ${{ github.event.pull_request.number }}
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          git fetch --quiet origin "pull/$NUMBER/head"
          git -c core.symlinks=false worktree add --quiet --detach "$RUNNER_TEMP/proposed" "$HEAD"
          cd "$RUNNER_TEMP/proposed"
          git diff -z --name-only --no-renames --relative="$PLANS/" "$BASE...$HEAD" |
            cut -z -d/ -f1 | sort -zu > "$RUNNER_TEMP/changed"
          read -ra rule <<< "$RULE"
          status=0
          while IFS= read -rd '' name; do
            plan="$PLANS/$name"
            [ -e "$plan" ] || continue
            # The description is read from the event's file, because the log would show a variable, keys and all.
            link=$(jq -r --arg start "$plan: " \
              'first(.pull_request.body // "" | split("\n")[] | select(startswith($start)) | ltrimstr($start))' \
              "$GITHUB_EVENT_PATH")
            echo "Checking $plan"
            if [ -z "$link" ]; then
              echo "Add this line to the description: $plan: LINK"
              status=1
            else
              planhouse check "$plan" --link "$link" --server "$SERVER" "${rule[@]}" < /dev/null || status=1
            fi
          done < "$RUNNER_TEMP/changed"
          exit "$status"
