"""A small plan of each kind, with the oddities that its tool's files have."""

import json

KIRO = {
    ".kiro/specs/cart/tasks.md": """\
# Implementation Plan

- [x] 1. Set up the module
  - Make the folders
  - _Requirements: 1.1_

- [ ] 2. Totals
  - Prices are in cents
  - [-] 2.1 Sum the lines
    - _Requirements: 1.2, 2.1_
    - [x] Empty cart
- [~] 2.2 Round the tax
  - **Validates: Requirements 2.1**
  - [ ]* 2.3 Property tests

- [ ] 3. Checkpoint - all tests pass

- [ ] 4. Pages
  - [ ] 4.1 Cart page

## Task Dependency Graph

```json
{"waves": [{"id": 0, "tasks": ["2.1"]}, {"id": 1, "tasks": ["2.2", "2.3"]}, ["4.1"]]}
```
""",
    ".kiro/specs/cart/requirements.md": """\
# Requirements

### Requirement 1

#### Acceptance Criteria

1. THE cart SHALL start empty
2. WHEN a line is added THEN the total SHALL
   grow by its price

### Requirement 2: Tax

1. THE tax SHALL be rounded half up
""",
}

SPEC_KIT = {
    "specs/001-login/tasks.md": """\
# Tasks: Login

## Format: `[ID] [P?] [Story] Description`

- [P] may run in parallel

## Phase 1: Setup

- [X] T001 Create the package

## Phase 2: User Story 1 - Sign in (Priority: P1) 🎯 MVP

**Goal**: A customer signs in.

**Independent Test**: Sign in with a known password.

### Tests

- [ ] T002 [P] [US1] Test the form
- [ ] T003 [P] [US1] Test the session

### Implementation

- [ ] T003b [US1] Build the form (depends on T002-T003 tests)

## Phase 3: User Story 2 - Reset (Priority: P3)

- [ ] **T004** [US2] Mail a link

## Phase 4: Polish

- [ ] T005 **Write the guide**

## Success

- [ ] **SC-001** Signing in takes a second
""",
    "specs/001-login/spec.md": "# Login\n\n### User Story 1 - Sign in (Priority: P1)\n\nGiven a customer.\n",
}

OPENSPEC = {
    "openspec/changes/add-search/tasks.md": """\
## 1. Index
- [x] 1.1 Add the table
  - [ ] 1.1.1 Fill it
## 2. Page
* [ ] 6.1+6.2 Box and results
- [ ] 3 shortcuts for it
""",
    "openspec/changes/add-search/proposal.md": "## Why\n",
    "openspec/changes/add-search/specs/search/spec.md": "## ADDED Requirements\n",
    "openspec/changes/archive/2025-01-01-old/tasks.md": "## 1. Old\n- [x] 1.1 History\n",
}

_MASTER = [
    {"id": 1, "title": "Schema", "status": "done", "priority": "critical", "dependencies": []},
    {
        "id": "2",
        "title": "Orders API",
        "description": "List orders.",
        "details": "Page by 20.",
        "testStrategy": "Ask for page 2.",
        "status": "pending",
        "priority": "high",
        "dependencies": ["1"],
        "subtasks": [
            {"id": 1, "title": "Route", "status": "done", "parentId": "undefined"},
            {"id": 1, "title": "Paging", "details": "By cursor.", "dependencies": [1, "3.1"]},
        ],
    },
    {"id": 3, "title": "Fax orders", "status": "cancelled", "dependencies": [1]},
]
TASK_MASTER = {
    ".taskmaster/tasks/tasks.json": json.dumps(
        {"master": {"tasks": _MASTER}, "v2": {"tasks": [{"id": 1, "title": "Café app", "status": "review"}]}},
        indent=2,
        ensure_ascii=False,
    ),
    ".taskmaster/docs/prd.txt": "Orders\n",
}


def issue(key, title, *links, **fields):
    dependencies = [{"issue_id": key, "depends_on_id": other, "type": kind} for kind, other in links]
    return json.dumps({"id": key, "title": title, "status": "open", "dependencies": dependencies} | fields)


BEADS = {
    ".beads/issues.jsonl": "\n".join(
        [
            issue("s-1", "Keys", priority=0, acceptance_criteria="They rotate."),
            issue("s-2", "Payments", ("blocks", "s-1"), issue_type="epic", description="By card."),
            issue("s-2.1", "Charge", ("parent-child", "s-2"), status="hooked", priority=2),
            issue("s-2.2", "Refund", ("parent-child", "s-2"), ("related", "s-3"), status="deferred"),
            issue("s-3", "Launch", ("blocks", "s-2"), priority=4, _type="issue"),
            issue("s-4", "Roll back", ("conditional-blocks", "s-3")),
            issue("s-5", "Gone", status="tombstone"),
            json.dumps({"_type": "memory", "key": "k"}),
        ]
    )
    + "\n"
}

BACKLOG = {
    "backlog/config.yml": 'statuses: ["Idea", "In Progress", "Shipped"]\n',
    "backlog/tasks/readme.md": "One file to a task.\n",
    "backlog/tasks/back-4 - Stock.md": "---\nid: BACK-4\ntitle: Stock\nstatus: idea\n---\n",
    "backlog/tasks/back-4.10 - Count.md": """\
---
id: BACK-4.10
title: 'Count: by shelf'
status: In Progress
assignee: @owner
priority: high
parent_task_id: task-04
dependencies:
  - task-001
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Count every night.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 No shelf is missed
<!-- AC:END -->
""",
    "backlog/completed/back-1 - Shelves.md": (
        "---\nid: BACK-1\ntitle: Shelves\nstatus: Shipped\nmilestone: m-1\n---\n"
    ),
    "backlog/milestones/m-1 - first.md": "---\nid: m-1\ntitle: First release\n---\n",
    "backlog/drafts/draft-1 - Maybe.md": "---\nid: DRAFT-1\ntitle: Maybe\n---\n",
}


def prd(*stories, branch="ralph/wishlist"):
    return json.dumps({"branchName": branch, "userStories": stories}, indent=2)


RALPH = {
    "scripts/ralph/prd.json": prd(
        {"id": "US-002", "title": "Share a list", "priority": 10, "passes": False, "dependsOn": ["US-001"]},
        {
            "id": "US-001",
            "title": "Save a wish",
            "acceptanceCriteria": ["It stays"],
            "priority": 2,
            "passes": True,
        },
    ),
    "tasks/prd-wishlist.md": "# Wishlist\n",
}

HEADINGS = {
    "docs/SPEC.md": """\
# Shop

## Overview

A shop.

## Features

### Sign-up

Ask for an address.

#### Acceptance criteria

- [x] A mail is sent
- [x] The link works

### Gift `cards`

**Priority:** high
**Depends on:** [Sign-up](#sign-up)

Acceptance:
- [x] A code is made
- [ ] It can be spent

```
# Not a heading
```

## Deployment

One server.
"""
}

EVERY_KIND = KIRO | SPEC_KIT | OPENSPEC | TASK_MASTER | BEADS | BACKLOG | RALPH | HEADINGS


def write_plan(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())
