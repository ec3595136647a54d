import shutil
import subprocess
import sys

from walkon.folder.scaffold import cast_path

SLOW_TO_IMPORT = {"sklearn", "scipy", "alembic", "aiohttp", "httpx", "huggingface_hub", "jsonschema", "rich"}
NOT_FOR_A_QUOTATION = {
    "bots.tools.functions",
    "bots.turn.agent.prompting",
    "storage.erasure",
}


def test_a_second_question_imports_no_library_that_it_does_not_use(tmp_path):
    demo = shutil.copytree(cast_path("demo"), tmp_path / "demo")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "walkon",
        "-C",
        demo,
        "ask",
        "How much leave do I get?",
    ]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    imported = {line.rpartition("|")[2].strip() for line in second.stderr.splitlines()}
    assert second.stdout == first.stdout
    assert "onnxruntime" in imported
    assert imported & SLOW_TO_IMPORT == set()
    assert imported & NOT_FOR_A_QUOTATION == set()
