# Every setting that exists. Validation, the form, the variables and the manual all follow this file.
#
# A key that starts with "_" describes its parent; any other key is a setting or a group of settings.
#
#   _category      a group's title. Whatever has no _type is a group.
#   _otherKeys     keys of a group that steroids-cli may write, which are kept without a warning
#   _type          string, boolean, integer, number, duration, array, map (of names to text), or json (anything)
#   _description   what it does, for the form and the manual
#   _default       its value when no layer gives one
#   _options       the only values allowed
#   _min, _max     bounds of a number or a duration
#   _pattern       a regular expression that text must match, with _expects to say so in words
#   _bareUnit      the unit of a duration that is written as a plain number
#   _itemSchema    the fields of an array's items. Without it the items are text.
#   _shorthand     the fields that "a:b" stands for when an item is typed
#   _commandLine   the array is a program and its arguments, which the form takes as one line
#   _mergeBy       the field that names an item. Layers then add up, and an item replaces the one of its name.
#   _enabledBy     the field that switches an item off. An item that is off needs only its name.
#   _required      an item must have this field
#   _when          "field == value": this field counts only then
#   _defaultWhen   other defaults, each under such a condition
#
# These pass from a group to all that is in it:
#
#   _secret               masked wherever it is shown
#   _formats              the project formats that it applies to. Without it, all.
#   _onlyReadBy           the other program that reads it. Here it is only edited.
#   _cliIgnoresInProject  steroids-cli takes it from the global file alone

_version: 1
_otherKeys: [build, database, logs, skills, test]

tui:
  _category: Interface
  _description: How the app looks, and how it answers the keyboard.
  theme:
    _type: string
    _options:
      [dark, light, terminal, atom-one-dark, atom-one-light, catppuccin-frappe, catppuccin-latte, catppuccin-macchiato,
       catppuccin-mocha, dracula, flexoki, gruvbox, monokai, nord, rose-pine, rose-pine-dawn, rose-pine-moon,
       solarized-dark, solarized-light, textual-dark, textual-light, tokyo-night]
    _default: dark
    _description: The colour theme. The app's own are dark, light and terminal, which uses the terminal's colours.
  keys:
    _type: map
    _description: "Your own keys, by the name of the action, such as approve: A. Ignored in a project's file."
  views:
    _type: map
    _description: Saved filters, by name. Each appears in the sections pane.
  notify:
    _type: boolean
    _default: false
    _description: Ring the bell and raise a desktop notification when something new needs a person, and count it in the window's title.

output:
  _category: Output
  _description: What commands print.
  format:
    _type: string
    _options: [table, json]
    _default: table
    _description: Print for people, or as if every command had --json.
  colors:
    _type: boolean
    _default: true
    _description: Use colour when printing to a terminal.
  verbose:
    _type: boolean
    _default: false
    _description: Print more detail, as if every command had --verbose.

ai:
  _category: Agents
  _description: The programs that write and review the code.
  _formats: [steroids-json, steroids-sqlite]
  _cliIgnoresInProject: true
  coder:
    _category: Coder
    _description: The agent that works on a task.
    provider:
      _type: string
      _options: &providers [claude, codex, gemini, mistral, opencode, custom]
      _description: The agent program that writes code. Only steroids-cli can start mistral or custom.
    model:
      _type: string
      _description: The model that the coder is asked to use.
    command:
      _type: array
      _formats: [steroids-json]
      _commandLine: true
      _description: Any program to run as the coder, with its arguments. It takes the place of the provider.
    output:
      _type: string
      _formats: [steroids-json]
      _options: &outputs [text, claude, codex, gemini, opencode]
      _description: How the output of the coder's command is read. Without it, as text. A provider's is always read as its own.
    allow:
      _type: array
      _formats: [steroids-json]
      _description: The commands that a provider's coder may run, each with any further arguments. Without it, the checks.
    cli:
      _type: string
      <<: &cli {_onlyReadBy: steroids-cli, _formats: [steroids-sqlite]}
      _description: The executable that steroids-cli starts for the coder.
  reviewer:
    _category: Reviewer
    _description: The agent that judges the coder's work.
    provider:
      _type: string
      _options: *providers
      _description: The agent program that reviews. Only steroids-cli can start mistral or custom.
    model:
      _type: string
      _description: The model that the reviewer is asked to use.
    command:
      _type: array
      _formats: [steroids-json]
      _commandLine: true
      _description: Any program to run as the reviewer, with its arguments. It takes the place of the provider.
    output:
      _type: string
      _formats: [steroids-json]
      _options: *outputs
      _description: How the output of the reviewer's command is read. Without it, as text. A provider's is always read as its own.
    cli:
      _type: string
      <<: *cli
      _description: The executable that steroids-cli starts for the reviewer.
    customInstructions:
      _type: string
      <<: *cli
      _description: Extra guidance for the reviewer's prompt.
  orchestrator:
    _category: Orchestrator
    _description: The agent that coordinates the coder and the reviewer.
    <<: *cli
    provider:
      _type: string
      _options: *providers
      _default: claude
      _description: The agent program that coordinates.
    model:
      _type: string
      _default: claude-sonnet-4-6
      _description: The model that the orchestrator is asked to use.
    cli:
      _type: string
      _description: The executable that steroids-cli starts for the orchestrator.
  reviewers:
    _type: array
    <<: *cli
    _shorthand: [provider, model]
    _description: Several reviewers for each task.
    _itemSchema:
      provider:
        _type: string
        _options: *providers
        _description: This reviewer's agent program.
      model:
        _type: string
        _description: This reviewer's model.
      cli:
        _type: string
        _description: The executable to start for this reviewer.
      customInstructions:
        _type: string
        _description: Extra guidance for this reviewer's prompt.
  custom:
    _category: Custom provider
    _description: Models behind endpoints of your own.
    <<: *cli
    models:
      _type: array
      _description: The models that the custom provider offers.
      _itemSchema:
        id:
          _type: string
          _description: What identifies the model.
        name:
          _type: string
          _description: The name shown for the model.
        cli:
          _type: string
          _options: [claude, opencode, codex]
          _description: The agent program that talks to the endpoint.
        baseUrl:
          _type: string
          _description: The endpoint's address.
        token:
          _type: string
          _secret: true
          _description: The credential for the endpoint.

hooks:
  _type: array
  _mergeBy: name
  _enabledBy: enabled
  _description: Scripts to run and addresses to call when something happens. Global and project hooks add up.
  _itemSchema:
    name:
      _type: string
      _required: true
      _description: Names the hook. A project hook replaces the global hook of the same name.
    event:
      _type: string
      _required: true
      _options:
        - task.created
        - task.updated
        - task.completed
        - task.failed
        - task.merged
        - task.needs_person
        - section.completed
        - project.completed
        - dispute.created
        - dispute.resolved
        - runner.finished
        - runner.failed
        - health.changed
        - health.critical
        - credit.exhausted
        - credit.resolved
        - intake.received
        - intake.triaged
        - intake.pr_created
      _description: What sets the hook off. Only steroids-cli fires task.failed, health.changed and the credit and intake events.
    type:
      _type: string
      _required: true
      _options: [script, webhook]
      _description: Run a program, or send an HTTP request.
    enabled:
      _type: boolean
      _default: true
      _description: Switch the hook off without removing it.
    command:
      _type: string
      _required: true
      _when: type == script
      _description: The program to run. No shell is involved.
    args:
      _type: array
      _when: type == script
      _description: The program's arguments. They may hold {{task.title}} and the like, and ${VARIABLE}.
    cwd:
      _type: string
      _when: type == script
      _description: The folder to run in, if not the project.
    async:
      _type: boolean
      _default: false
      _when: type == script
      _description: Go on without waiting for the program to end.
    url:
      _type: string
      _required: true
      _pattern: '^(?i:https?://)\S|^\$\{|^\{\{'
      _expects: an http or https address
      _when: type == webhook
      _description: Where the request goes. Keep a secret part in a ${VARIABLE}.
    format:
      _type: string
      _options: [json, slack, discord]
      _default: json
      _when: type == webhook
      _description: Send the event's payload, or a message that Slack or Discord accepts.
    method:
      _type: string
      _options: [POST, GET, PUT, PATCH, DELETE]
      _default: POST
      _when: type == webhook
      _description: The request's HTTP method.
    headers:
      _type: map
      _secret: true
      _when: type == webhook
      _description: Headers to send, by name.
    body:
      _type: json
      _when: type == webhook
      _description: What to send in place of the event's payload.
    retry:
      _type: integer
      _min: 0
      _default: 0
      _defaultWhen: {format == slack: 3, format == discord: 3}
      _when: type == webhook
      _description: How many more times to try a request that failed.
    timeout:
      _type: duration
      _bareUnit: s
      _min: 0.01s
      _default: 60s
      _defaultWhen: {type == webhook: 30s}
      _description: How long the hook may take. A plain number is seconds.

runners:
  _category: Runners
  _description: The loops that hand tasks to agents.
  _formats: [steroids-json]
  maxConcurrent:
    _type: integer
    _min: 1
    _default: 1
    _description: How many runners may work on one project. Raise it only with worktrees.
  isolation:
    _type: string
    _options: [shared, worktree]
    _default: shared
    _description: Agents work in the project's own folder, or each task in a git worktree that is merged once it is approved.
  target:
    _type: string
    _description: The branch that work is merged into, which is made if it is missing. Unset, the one that is checked out when a task starts.
  setup:
    _type: string
    _description: A shell line that is run once in each new worktree, such as npm ci.
  checks:
    _type: array
    _description: Commands that must pass before a review, and again on the very tree that is merged. They run the agents' code with your rights.
    _itemSchema:
      name:
        _type: string
        _required: true
        _description: Names the check, such as tests.
      run:
        _type: string
        _required: true
        _description: A shell line, run in the project's folder. It passes if it exits with 0.
      timeout:
        _type: duration
        _bareUnit: s
        _min: 0.01s
        _default: 10m
        _description: How long the check may take before it counts as failed. A plain number is seconds.
  approval:
    _type: string
    _options: [model, person, both]
    _default: model
    _description: Who approves. With person no reviewer agent is needed; both is the model first, and then a person.
  maxRejections:
    _type: integer
    _min: 1
    _default: 5
    _description: After this many rejections of a task, by a reviewer or the checks, the runner opens a dispute. It bounds failed merges too.
  section:
    _type: string
    _description: The section that a runner works on when it is given no section and no task.
  agentTimeout:
    _type: duration
    _min: 0.01s
    _default: 30m
    _description: How long one call of an agent may take before it is ended.
  silenceTimeout:
    _type: duration
    _min: 0.01s
    _default: 10m
    _description: An agent that has given no output for this long is called silent.
  retryDelay:
    _type: duration
    _bareUnit: s
    _default: 5s
    _description: The first pause after a failed call. It doubles with each further one, to 5 minutes at most.
  maxPause:
    _type: duration
    _default: 6h
    _description: The longest wait for a usage limit to reset, or for the day's budget. After that the runner fails.
  heartbeatInterval:
    _type: duration
    _min: 0.01s
    _default: 30s
    _description: How often a runner records that it is alive.
  staleTimeout:
    _type: duration
    _min: 0.01s
    _default: 5m
    _description: A runner that has had no heartbeat for this long is called stale.
  logRetention:
    _type: duration
    _default: 7d
    _description: Purging logs removes runner logs and transcripts that are older than this.
  budget:
    _category: Budgets
    _description: No call of an agent starts once one of these is spent. Unset, there is no limit.
    task:
      _type: number
      _min: 0
      _description: Dollars for one task. A task that has spent them goes to a person.
    day:
      _type: number
      _min: 0
      _description: Dollars for the project in any 24 hours. When they are spent, the runners pause.
    dayTokens:
      _type: integer
      _min: 0
      _description: Tokens for the project in any 24 hours, those of the cache included. For programs that report no cost.
  daemonLogs:
    _type: boolean
    _default: true
    <<: *cli
    _description: Keep a log file for each background runner.
  parallel:
    _category: Parallel work
    _description: Runners that each work in a clone of the repository.
    <<: *cli
    enabled:
      _type: boolean
      _default: true
      _description: Allow work in several clones at once.
    maxClones:
      _type: integer
      _min: 1
      _default: 5
      _description: The most clones at one time.
    workspaceRoot:
      _type: string
      _description: The folder in which clones are made.
    hydrationCommand:
      _type: string
      _description: A command that prepares a new clone, for instance by installing its dependencies.
    validationCommand:
      _type: string
      _description: A command that checks the work from a clone.
    allowSharedMutableDependencies:
      _type: boolean
      _default: false
      _description: Let clones share dependency folders that they can write to.
    cleanupOnSuccess:
      _type: boolean
      _default: true
      _description: Delete a clone once its work has succeeded.

locking:
  _category: Locks
  _description: How runners keep out of each other's work.
  _formats: [steroids-json]
  taskTimeout:
    _type: duration
    _min: 0.01s
    _default: 60m
    _description: How long a task's lock lasts unless its holder renews it.
  sectionTimeout:
    _type: duration
    _min: 0.01s
    _default: 120m
    _description: How long a section's lock lasts unless its holder renews it.
  waitTimeout:
    _type: duration
    _default: 30m
    _description: How long a runner waits when all remaining tasks are locked.
  pollInterval:
    _type: duration
    _min: 0.01s
    _default: 5s
    _description: How often a waiting runner looks at the locks again.

disputes:
  _category: Disputes
  _description: Disagreements that wait for a person.
  _formats: [steroids-json, steroids-sqlite]
  timeoutDays:
    _type: integer
    _min: 0
    _max: 36500
    _default: 7
    _description: A dispute that has been open for more days than this is stale.

tasks:
  _category: Tasks
  _description: The task list outside the app.
  _formats: [steroids-json]
  file:
    _type: string
    _description: A Markdown checklist, such as TODO.md, that follows every change to the tasks.

backup:
  _category: Backups
  _description: Copies of the project's state files.
  _formats: [steroids-json]
  enabled:
    _type: boolean
    _default: true
    _description: Take backups without being asked.
  beforePurge:
    _type: boolean
    _default: true
    _description: Take a backup before tasks are purged or deleted.
  retentionDays:
    _type: integer
    _min: 1
    _max: 36500
    _default: 30
    _description: Backups older than this many days are removed, except the newest.
  path:
    _type: string
    _description: Where backups go, if not .steroids/backup. Each project gets a folder of its own there.

retention:
  _category: Retention
  _description: What a purge spares when it is not given --older-than.
  _formats: [steroids-json]
  completedTasks:
    _type: duration
    _description: Spare tasks that were completed more recently than this.
  orphanedIds:
    _type: duration
    _default: 30d
    _description: Spare orphaned ids that are younger than this.

projects:
  _category: Projects
  _description: Where your projects are.
  basePath:
    _type: string
    _description: A folder to search for projects.
  ignored:
    _type: array
    _default: [node_modules, .git, dist, build, vendor, __pycache__]
    _description: Names of folders that the search passes over.
  allowedPaths:
    _type: array
    <<: *cli
    _cliIgnoresInProject: true
    _description: Accept only projects whose path starts with one of these.
  blockedPaths:
    _type: array
    <<: *cli
    _cliIgnoresInProject: true
    _description: Refuse projects whose path starts with one of these.

health:
  _category: Health
  _description: Noticing that work is stuck, and recovering.
  threshold:
    _type: integer
    _min: 0
    _max: 100
    _default: 70
    _description: A health score below this is critical, and sets off health.critical.
  sanitiseEnabled:
    _type: boolean
    _default: true
    <<: *cli
    _description: Clear away stale state at intervals.
  sanitiseIntervalMinutes:
    <<: [*cli, &amount {_type: number, _min: 0}]
    _default: 5
    _description: Minutes between two such clean-ups.
  sanitiseInvocationTimeoutSec:
    <<: [*cli, *amount]
    _default: 1800
    _description: Seconds after which a clean-up treats an unfinished agent call as abandoned.
  autoRecover:
    _type: boolean
    _default: true
    <<: *cli
    _description: Recover stuck tasks without asking.
  maxCoderDuration:
    <<: [*cli, *amount]
    _default: 1800
    _description: Seconds that a coder may work before it counts as stuck.
  maxReviewerDuration:
    <<: [*cli, *amount]
    _default: 900
    _description: Seconds that a reviewer may work before it counts as stuck.
  orphanedTaskTimeout:
    <<: [*cli, *amount]
    _default: 600
    _description: Seconds after which a started task with no runner counts as orphaned.
  invocationStaleness:
    <<: [*cli, *amount]
    _default: 600
    _description: Seconds without activity after which an agent call is stale.
  runnerHeartbeatTimeout:
    <<: [*cli, *amount]
    _default: 300
    _description: Seconds without a heartbeat after which a runner counts as lost.
  maxRecoveryAttempts:
    <<: [*cli, &count {_type: integer, _min: 0}]
    _default: 3
    _description: How many times one task is recovered.
  maxInvocationsPerTask:
    <<: [*cli, *count]
    _default: 150
    _description: After this many agent calls, a task is skipped.
  maxIncidentsPerHour:
    <<: [*cli, *count]
    _default: 10
    _description: The most incidents to recover from in one hour.

git:
  _category: Git
  _description: Where finished work goes.
  _otherKeys: [autoPush]
  <<: *cli
  remote:
    _type: string
    _default: origin
    _description: The remote to push to.
  branch:
    _type: string
    _default: main
    _description: The branch that receives the work.
  prAssignees:
    _type: array
    _description: Who is assigned to pull requests.
  prReviewers:
    _type: array
    _description: Who is asked to review pull requests.

quality:
  _category: Quality
  _description: What work must meet to pass review.
  <<: *cli
  tests:
    _category: Tests
    _description: What is expected of tests.
    required:
      _type: boolean
      _default: false
      _description: Work must come with tests.
    minCoverage:
      <<: *amount
      _max: 100
      _description: The least test coverage to accept, in percent.

sections:
  _category: Sections
  _description: Working through a section.
  <<: *cli
  batchMode:
    _type: boolean
    _default: false
    _description: Hand an agent several of a section's tasks at once.
  maxBatchSize:
    _type: integer
    _min: 1
    _default: 10
    _description: The most tasks in one batch.

followUpTasks:
  _category: Follow-up tasks
  _description: Tasks that arise from other tasks.
  <<: *cli
  autoImplementDepth1:
    _type: boolean
    _default: true
    _description: Start on a task's direct follow-ups without asking.
  maxDepth:
    <<: *count
    _default: 2
    _description: How long a chain of follow-ups may grow.

intake:
  _category: Intake
  _description: Making tasks from bug reports.
  <<: *cli
  enabled:
    _type: boolean
    _default: false
    _description: Fetch reports from the connectors.
  pollIntervalMinutes:
    <<: *amount
    _default: 15
    _description: Minutes between two fetches.
  maxReportsPerPoll:
    <<: *count
    _default: 50
    _description: The most reports to take in one fetch.
  connectors:
    _category: Connectors
    _description: Where reports come from.
    sentry:
      _category: Sentry
      _description: Errors recorded by Sentry.
      enabled:
        _type: boolean
        _default: false
        _description: Take reports from Sentry.
      baseUrl:
        _type: string
        _default: https://sentry.io
        _description: The Sentry server's address.
      organization:
        _type: string
        _description: The Sentry organisation.
      project:
        _type: string
        _description: The Sentry project.
      defaultAssignee:
        _type: string
        _description: Who gets a Sentry issue by default.
      authTokenEnvVar:
        _type: string
        _default: SENTRY_AUTH_TOKEN
        _description: The name of the variable that holds the Sentry token.
      webhookSecretEnvVar:
        _type: string
        _default: SENTRY_WEBHOOK_SECRET
        _description: The name of the variable that holds Sentry's webhook secret.
    github:
      _category: GitHub
      _description: A repository's issues.
      enabled:
        _type: boolean
        _default: false
        _description: Take reports from GitHub.
      apiBaseUrl:
        _type: string
        _default: https://api.github.com
        _description: The address of GitHub's API.
      owner:
        _type: string
        _description: The user or organisation that owns the repository.
      repo:
        _type: string
        _description: The repository's name.
      labels:
        _type: array
        _description: Take the issues that carry these labels.
      tokenEnvVar:
        _type: string
        _default: GITHUB_TOKEN
        _description: The name of the variable that holds the GitHub token.
      webhookSecretEnvVar:
        _type: string
        _default: GITHUB_WEBHOOK_SECRET
        _description: The name of the variable that holds GitHub's webhook secret.

webui:
  _category: Web dashboard
  _description: Where the Steroids web dashboard listens.
  _formats: [steroids-json, steroids-sqlite]
  _onlyReadBy: the Steroids web dashboard
  host:
    _type: string
    _default: localhost
    _description: The host name or address to listen on.
  port:
    _type: integer
    _min: 1
    _max: 65535
    _default: 3000
    _description: The port to listen on.
