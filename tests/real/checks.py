"""The command line against servers on the official SDKs, over every transport. `run` starts this."""

import json
import subprocess
import unittest

from rig import EVERYTHING, MEMORY, ORCHARD, Case


class Everything:
    def test_tools_are_listed_and_called(self):
        self.assertIn("get-sum", [tool["name"] for tool in json.loads(self.ran("tools --format json").stdout)])
        self.assertEqual(self.ran("call echo message=007").stdout, "Echo: 007\n")
        self.assertIn("is 5.5", self.ran("call get-sum a=2 b=3.5").stdout)
        weather = self.ran("call get-structured-content location=Chicago --format json").stdout
        self.assertIn("temperature", json.loads(weather))
        self.assertIn("image/png", self.ran("call get-tiny-image").stdout)

    def test_bad_arguments_are_stopped_here_or_refused_there(self):
        self.assertIn("nothing was sent", self.ran("call get-sum a=2", exit=2).stderr)
        self.assertIn("validation", self.ran("call get-sum a=2 --no-validate", exit=1).stderr)

    def test_progress_is_shown(self):
        ran = self.ran("call trigger-long-running-operation duration=1 steps=2")
        self.assertIn("50%", ran.stderr)
        self.assertIn("completed", ran.stdout)

    def test_resources_and_prompts_are_read(self):
        self.assertIn("architecture.md", self.ran("resources").stdout)
        self.assertIn("Resource 7", self.ran("resources demo://resource/dynamic/text/{resourceId} resourceId=7").stdout)
        self.ran("resources demo://nothing", exit=1)
        self.assertIn("Oslo", self.ran("prompts args-prompt city=Oslo").stdout)

    def test_a_question_is_declined_on_a_terminal(self):
        self.assertIn("decline", self.converse("call trigger-elicitation-request", [("Answer it?", "n")]))

    def test_a_task_is_followed_through_its_question(self):
        answers = [("Answer it?", "y"), ("interpretation", "snake")]
        shown = self.converse("call simulate-research-query topic=python ambiguous=true", answers)
        self.assertIn("Research Report: python (snake)", shown)


class EverythingStdio(Everything, Case):
    command = [*EVERYTHING, "stdio"]

    def test_a_variable_arrives_and_its_credential_is_hidden(self):
        seen = self.ran("call get-env -e REGION=eu -e API_TOKEN=CANARY-71c0ffee").stdout
        self.assertIn("eu", seen)
        self.assertIn("[hidden]", seen)
        self.assertNotIn("CANARY", seen)

    def test_a_server_that_outlives_its_input_is_ended(self):
        self.server += f" {self.home}"
        self.ran("call toggle-simulated-logging")
        processes = subprocess.run(["ps", "-A", "-ww", "-o", "args"], capture_output=True, text=True, check=True)
        self.assertNotIn(self.home, processes.stdout)


class EverythingHttp(Everything, Case):
    command, path = [*EVERYTHING, "streamableHttp"], "/mcp"


class EverythingOldSse(Everything, Case):
    command, path = [*EVERYTHING, "sse"], "/sse"


class Memory(Case):
    command = MEMORY

    def test_entities_are_created_read_as_rows_and_deleted(self):
        self.options = ["-e", f"MEMORY_FILE_PATH={self.home}/graph.jsonl"]
        entities = [{"name": name, "entityType": "person", "observations": []} for name in ["Ada", "Alan"]]
        self.ran(f"call create_entities 'entities:={json.dumps(entities)}'")
        self.ran("call delete_entities entityNames=Alan --yes")
        self.assertEqual(json.loads(self.ran("call read_graph --format json").stdout), entities[:1])


class Orchard:
    def test_pages_are_loaded_on_request(self):
        self.assertIn("--all", self.ran("call list_trees").stderr)
        rows = self.ran("call list_trees --all --format csv").stdout.splitlines()
        self.assertEqual(rows, ["id,height"] + [f"t-{number},{number * 10}" for number in range(5)])

    def test_values_arrive_as_they_were_typed(self):
        said = self.ran("call describe tree.id=007 tree.height=12345678901234567890123 note=null").stdout
        self.assertEqual(said, "'007' 12345678901234567890123 'null'\n")

    def test_a_destructive_call_needs_consent_and_its_error_is_shown(self):
        self.ran("call fell id=oak", exit=2)
        self.assertIn("oak is protected", self.ran("call fell id=oak --yes", exit=1).stderr)

    def test_resources_and_prompts_are_read(self):
        self.assertEqual(self.ran("resources tree://oak").stdout, "all about oak\n")
        self.assertIn("prune in March", self.ran("prompts prune season=March").stdout)


class OrchardStreaming(Orchard):
    def test_progress_is_shown(self):
        self.assertIn("50% growing", self.ran("call grow steps=4").stderr)

    def test_a_question_is_answered_or_cancelled(self):
        self.assertIn("planted by Ada", self.converse("call plant", [("Answer it?", "y"), ("name*", "Ada")]))
        self.assertEqual(self.ran("call plant").stdout, "cancel\n")


class OrchardStdio(OrchardStreaming, Case):
    command = ORCHARD


class OrchardStdioLegacy(OrchardStdio):
    options = ["--era", "legacy"]


class OrchardHttp(OrchardStreaming, Case):
    command, path, options = [*ORCHARD, "http"], "/mcp", ["--era", "modern"]


class OrchardHttpLegacy(OrchardHttp):
    options = ["--era", "legacy"]


class OrchardJson(Orchard, Case):
    command, path = [*ORCHARD, "json"], "/mcp"

    def test_a_call_without_progress_times_out(self):
        self.assertIn("no response or progress", self.ran("call grow steps=200 --timeout 3", exit=3).stderr)


class OrchardOldSse(OrchardStreaming, Case):
    command, path = [*ORCHARD, "sse"], "/sse"


if __name__ == "__main__":
    unittest.main()
