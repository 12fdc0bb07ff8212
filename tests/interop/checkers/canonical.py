"""Checks a release's canonical JSON and its digests with the rfc8785 package.

    canonical.py RELEASE

It exits 1 with the name of the check that failed.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import rfc8785


def require(check: str, holds: bool) -> None:
    if not holds:
        sys.exit(f"refused {check}")


def digest(value: Any) -> str:
    return "sha256:" + hashlib.sha256(rfc8785.dumps(value)).hexdigest()


def parse(name: str, text: bytes) -> Any:
    value = json.loads(text)
    require(f"the encoding of {name}", rfc8785.dumps(value) == text)
    return value


def main(release: Path) -> None:
    def read(path: str) -> Any:
        return parse(path, (release / path).read_bytes())

    segments = sorted(release.glob("log/*.jsonl"))
    lines = [line for segment in segments for line in segment.read_bytes().removesuffix(b"\n").split(b"\n")]
    records = [parse(f"record {seq}", line) for seq, line in enumerate(lines)]
    before, stubs = None, {}
    for seq, record in enumerate(records):
        require(f"the link from record {seq}", (record["seq"], record["prev"]) == (seq, before))
        before, body = record.get("withheld") or digest(record), record["body"]
        if "withheld" in record:
            stubs[seq] = {"address": before, "kind": record["kind"], "seq": seq, "stub": digest(record)}
        elif record["kind"] == "redaction":
            require(
                f"the redaction in record {seq}", all(stubs.pop(one["seq"], None) == one for one in body["records"])
            )
        elif record["kind"] == "listing":
            require(f"the revision in record {seq}", digest(body["listing"]) == body["revision"])
        elif record["kind"] == "policy":
            require(f"the policy in record {seq}", read(f"policies/{digest(body)[7:]}.json") == body)
    require("a withheld record that no redaction names", not stubs)

    manifest = read("release.json")
    require("the release digest", records[-1]["body"]["release"] == digest(manifest))
    require("the index's release digest", read("index.json")["release"] == digest(manifest))
    for slug, projection in manifest["cards"].items():
        twin = read(f"cards/{slug}.json")
        stated = twin["digests"].pop("projection"), twin["digests"].pop("release")
        require(f"the projection of {slug}", digest(twin) == projection and stated == (projection, digest(manifest)))
    print(f"{len(records)} records, {len(manifest['cards'])} twins")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
