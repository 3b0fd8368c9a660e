"""No request that Schemathesis derives from the OpenAPI document gives a 500.

FUZZ_EXAMPLES sets a longer run, with a new seed.
"""

import os
import subprocess
import sys

from tests.server.team import SESAME
from tests.support import serving

# With values that exist, a request gets past the look-up and into the work.
KNOWN = """
[dictionaries.records]
values = ["crm:1001", "crm:1002", "press:marchetti"]
[dictionaries.sources]
values = ["crm", "hr"]
[dictionaries.exports]
values = ["members", "merged", "golden", "links", "decisions"]
[parameters]
"path.name" = { dictionary = "sources", probability = 0.8 }
"path.what" = { dictionary = "exports", probability = 0.8 }
""" + "".join(
    f'"{name}" = {{ dictionary = "records", probability = 0.7 }}\n'
    for name in ("query.iri", "query.a", "query.b", "body.a", "body.b", "body.iri", "body.record")
)


def test_schemathesis_finds_no_failure(demo):
    examples = os.environ.get("FUZZ_EXAMPLES")
    (demo / "schemathesis.toml").write_text(KNOWN)
    with serving(demo, environment=SESAME) as client:
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{client.base_url.join('/openapi.json')}",
        ]
        command += [
            "--header=Authorization: Bearer sesame",
            "--checks=not_a_server_error",
            "--max-redirects=0",
        ]
        command += ["--generation-database=none", "--suppress-health-check=all", "--no-shrink"]
        command += (
            [f"--max-examples={examples}", "--continue-on-failure"]
            if examples
            else ["--max-examples=3", "--seed=1", "--phases=fuzzing"]
        )
        done = subprocess.run(
            command, cwd=demo, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"}
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (demo / "server.log").read_text().count('"role": "administrator"') > 100
