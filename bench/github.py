"""Logs shaped like GitHub's event archive: each type of event has its own nested payload."""

import random
import time
from collections.abc import Callable
from typing import Any

from bench.draw import Draw

type Record = dict[str, Any]

API = "https://api.example.com"
START = 1_704_067_200
NEW_KEYS = 120
USER_LINKS = "followers following gists starred subscriptions organizations repos events"
REPO_LINKS = (
    "forks keys collaborators teams hooks events assignees branches tags blobs trees statuses "
    "languages stargazers contributors commits comments contents compare merges archive issues "
    "pulls milestones labels releases"
)
REACTIONS = "total_count up down laugh hooray confused heart rocket eyes"


class Log:
    def __init__(self, draw: Draw) -> None:
        self.random = random.Random(int(draw.random.integers(1 << 32)))
        self.words: list[str] = draw.words(20_000).to_list()
        self.now = START

    def rank(self, size: int) -> int:
        return int((size + 1) ** self.random.random()) - 1

    def number(self) -> int:
        return self.random.randrange(10**8, 2 * 10**9)

    def text(self, mean: int) -> str:
        count = 1 + int(self.random.expovariate(1 / mean))
        return " ".join(self.words[self.rank(len(self.words))] for _ in range(count))

    def body(self) -> str:
        lines = [self.text(9) for _ in range(1 + self.rank(8))]
        return "\r\n".join(lines) + self.random.choice(["", "", ".", ' "why?"', " ✅"])

    def sha(self) -> str:
        return self.random.randbytes(20).hex()

    def time(self, days: int = 30) -> str:
        return iso_time(self.now - self.random.randint(0, days * 86_400))

    def maybe(self, share: float, make: Callable[[], Any]) -> Any:
        return make() if self.random.random() < share else None

    def account(self) -> tuple[int, str]:
        n = self.rank(300_000)
        return 1000 + n * 7919 % 90_000_000, self.words[n * 31 % 20_000] + str(n % 97)

    def actor(self) -> Record:
        n, login = self.account()
        avatar = f"https://avatars.example.com/u/{n}?"
        return {"id": n, "login": login, "url": f"{API}/users/{login}", "avatar_url": avatar}

    def user(self) -> Record:
        user = self.actor()
        user |= {f"{link}_url": f"{user['url']}/{link}" for link in USER_LINKS.split()}
        return user | {"node_id": f"U_{user['id']:x}", "type": "User", "site_admin": False}

    def repo_name(self) -> Record:
        n, login = self.account()
        name = f"{login}/{self.words[n % 20_000]}"
        return {"id": n * 3, "name": name, "url": f"{API}/repos/{name}"}

    def repo(self, repo: Record) -> Record:
        counts = ("size", "stargazers_count", "watchers_count", "forks_count", "open_issues")
        flags = ("fork", "has_issues", "has_projects", "has_wiki", "has_pages", "archived")
        return {
            **repo,
            "owner": self.user(),
            "description": self.maybe(0.7, lambda: self.text(8)),
            **{f"{link}_url": f"{repo['url']}/{link}" for link in REPO_LINKS.split()},
            **{key: self.time(900) for key in ("created_at", "updated_at", "pushed_at")},
            **{key: self.rank(20_000) for key in counts},
            **{key: self.random.random() < 0.5 for key in flags},
            "language": self.maybe(0.85, lambda: self.words[-1 - self.rank(40)]),
            "license": self.maybe(0.6, lambda: {"key": "mit", "name": "MIT License"}),
            "topics": [self.text(1) for _ in range(self.rank(5))],
            "default_branch": self.random.choice(["main", "main", "master"]),
        }

    def item(self, repo: Record, kind: str) -> Record:
        """What issues, comments, releases and the like all have."""
        n = self.number()
        return {
            "url": f"{repo['url']}/{kind}/{n}",
            "html_url": f"https://example.com/{repo['name']}/{kind}/{n}",
            "id": n,
            "node_id": f"N_{self.random.randbytes(8).hex()}",
            "user": self.user(),
            "body": self.maybe(0.85, self.body),
            "created_at": self.time(),
            "updated_at": self.time(1),
        }

    def label(self) -> Record:
        n = self.rank(400)
        return {"id": 5000 + n, "name": self.words[n], "color": f"{n * 40_009:06x}"}

    def issue(self, repo: Record, kind: str = "issues") -> Record:
        return self.item(repo, kind) | {
            "number": 1 + self.rank(30_000),
            "title": self.text(7),
            "state": self.random.choice(["open", "closed"]),
            "locked": False,
            "labels": [self.label() for _ in range(self.rank(4))],
            "assignee": self.maybe(0.15, self.user),
            "milestone": self.maybe(0.05, lambda: self.item(repo, "milestones")),
            "comments": self.rank(60),
            "closed_at": self.maybe(0.4, self.time),
        }

    def branch(self, repo: Record) -> Record:
        return {
            "ref": self.text(1),
            "sha": self.sha(),
            "user": self.user(),
            "repo": self.repo(repo),
        }

    def pull(self, repo: Record) -> Record:
        return self.issue(repo, "pulls") | {
            "head": self.branch(self.repo_name()),
            "base": self.branch(repo),
            "draft": self.random.random() < 0.1,
            "merged_by": self.maybe(0.35, self.user),
            **{key: self.rank(2000) for key in ("additions", "deletions", "changed_files")},
        }

    def comment(self, repo: Record) -> Record:
        reactions = {key: self.rank(2) for key in REACTIONS.split()}
        return self.item(repo, "comments") | {"reactions": reactions}

    def commit(self, repo: Record) -> Record:
        sha, (_, login) = self.sha(), self.account()
        return {
            "sha": sha,
            "author": {"email": f"{login}@example.com", "name": login.title()},
            "message": self.text(8),
            "distinct": self.random.random() < 0.9,
            "url": f"{repo['url']}/commits/{sha}",
        }

    def payload(self, kind: str, repo: Record) -> Record:
        action = self.random.choice(["opened", "closed"])
        match kind:
            case "Push":
                commits = [self.commit(repo) for _ in range(1 + self.rank(3))]
                push = {"push_id": self.number(), "size": len(commits), "ref": "refs/heads/main"}
                return push | {"head": commits[-1]["sha"], "before": self.sha(), "commits": commits}
            case "Create" | "Delete":
                return {"ref": self.text(1), "ref_type": "branch", "pusher_type": "user"}
            case "PullRequest":
                return {"action": action, "pull_request": self.pull(repo)}
            case "PullRequestReview":
                review = self.item(repo, "reviews") | {"commit_id": self.sha()}
                return {"action": "created", "review": review, "pull_request": self.pull(repo)}
            case "Issues":
                return {"action": action, "issue": self.issue(repo)}
            case "IssueComment":
                comment = self.comment(repo)
                return {"action": "created", "issue": self.issue(repo), "comment": comment}
            case "Fork":
                return {"forkee": self.repo(self.repo_name())}
            case "Release":
                assets = [self.item(repo, "assets") for _ in range(self.rank(3))]
                release = {"tag_name": f"v{self.rank(9)}.{self.rank(30)}", "assets": assets}
                return {"action": "published", "release": self.item(repo, "releases") | release}
            case "Discussion":
                return {"action": "created", "discussion": self.issue(repo, "discussions")}
            case "Member":
                return {"action": "added", "member": self.user()}
            case _:
                return {"action": "started"}

    def event(self, row: int, kind: str) -> Record:
        self.now = START + row // 40
        repo = self.repo_name()
        event = {
            "id": str(34_000_000_000 + row * 7),
            "type": f"{kind}Event",
            "actor": self.actor(),
            "repo": repo,
            "payload": self.payload(kind, repo),
            "public": True,
            "created_at": iso_time(self.now),
        }
        return event | {"org": self.actor()} if self.random.random() < 0.3 else event


def iso_time(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def github(draw: Draw) -> list[Record]:
    shares = {"Push": 54, "Create": 12, "Watch": 8, "PullRequest": 7, "IssueComment": 6}
    shares |= {"Delete": 4, "Issues": 3, "PullRequestReview": 2, "Fork": 2}
    kinds = draw.weighted({**shares, "Release": 1.2, "Discussion": 0.4, "Member": 0.4})
    log = Log(draw)
    return [log.event(row, kind) for row, kind in enumerate(kinds)]


def github_with_new_keys(draw: Draw) -> list[Record]:
    """The log of a service that keeps gaining fields; the last one comes on the last row."""
    records = github(draw)
    for key in range(NEW_KEYS):
        parent = ("payload", "actor", "repo")[key % 3]
        first = (key + 1) * (len(records) - 1) // NEW_KEYS
        later = draw.random.integers(first, len(records), (len(records) - first) // 100)
        for row in [first, *later.tolist()]:
            value = (row, f"variant-{row % 7}", row % 3 == 0, {"count": row % 50})[key % 4]
            records[row][parent][f"feature_{key}"] = value
    return records
