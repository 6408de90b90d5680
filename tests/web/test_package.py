"""The packed tarball in a project of its own, running the examples of docs/tutorials/frontend.md."""

import json
import subprocess

import pytest

from tests.support.manual import examples
from tests.support.messages_api import call, reply, text
from tests.support.web_stack import ROOT
from tests.web.frontend import WEB

PEERS = ["@tiptap/core", "@tiptap/pm", "y-prosemirror", "y-protocols", "yjs", "ai"]
REACT = ["@ai-sdk/react", "react", "react-dom", "@types/react", "@types/react-dom"]
EXAMPLES = {
    source.split()[1]: source for language in ("ts", "tsx") for source in examples("frontend.md", language)
}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tarball(package):
    return package / run("npm", "pack", "--silent", "--ignore-scripts", cwd=package).strip()


def compile_project(folder, tarball, packages, files):
    """With the versions that the review page has locked, so that a new release cannot break the test."""
    locked = json.loads((ROOT / "examples/review/package-lock.json").read_text())["packages"]
    versions = [f"{name}@{locked[f'node_modules/{name}']['version']}" for name in packages]
    (folder / "package.json").write_text('{"type": "module"}')
    run(
        "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", tarball, *versions, cwd=folder
    )
    for name in files:
        (folder / name).write_text(EXAMPLES[name])
    options = [
        "--strict",
        "--module",
        "nodenext",
        "--target",
        "es2022",
        "--jsx",
        "react-jsx",
        "--skipLibCheck",
    ]
    run(WEB / "node_modules/.bin/tsc", *options, *files, cwd=folder)


def test_a_node_service_needs_no_peers(tmp_path, tarball, js, stack, sample):
    compile_project(tmp_path, tarball, [], ["review.ts"])
    assert not any((tmp_path / "node_modules" / name).exists() for name in (*PEERS, *REACT))
    tracked = js(
        """
        const doc = signIn(ada).document(path);
        const { contentVersionId, blocks } = await doc.blocks();
        const { id, hash } = blocks.find(({ text }) => text.includes("shall indemnify the Supplier"));
        const command = { type: "delete", block_id: id, expected_block_hash: hash, explanation: "One-way." };
        await doc.edit({ content_version_id: contentVersionId, commands: [command] });
        const { acceptAll } = await importFile(example);
        const accepted = await acceptAll(baseUrl, ada, matter, await doc.download());
        const copy = signIn(ada).document((await signIn(ada).upload(`documents://${matter}`, accepted)).path);
        const pending = async (each) => (await each.suggestions()).suggestions.length;
        return [await pending(doc), await pending(copy), blocks.length - (await copy.blocks()).blocks.length];
    """,
        example=str(tmp_path / "review.js"),
    )
    assert tracked == [1, 0, 1]


def test_a_page_puts_lawrence_beside_an_editor(tmp_path, tarball, browser, api, sample):
    compile_project(tmp_path, tarball, PEERS + REACT, sorted(EXAMPLES))
    (tmp_path / "page.js").write_text("""
        import { Chambers } from "@chambers/web/client";
        import { openChat } from "./chat.js";
        import { openEditor } from "./editor.js";
        const chambers = new Chambers({ baseUrl, token: ada });
        const element = () => document.body.appendChild(document.createElement("div"));
        openEditor(element(), chambers.document(path));
        openChat(element(), chambers, matter, path);
    """)
    page = run(WEB / "node_modules/.bin/esbuild", "--bundle", "--minify", "page.js", cwd=tmp_path)
    edit = browser("""
        const { contentVersionId, blocks } = await signIn(ada).document(path).blocks();
        const { id, hash } = blocks.find(({ text }) => text.includes("within 14 days of the date"));
        const command = { type: "edit", block_id: id, expected_block_hash: hash, explanation: "More time." };
        const words = { find: "within 14 days of the date", replace: "within ninety days of the date" };
        return { content_version_id: contentVersionId, commands: [{ ...command, ...words }] };
    """)
    api.answer_with(
        reply(call("read", path=sample.path)),
        reply(call("edit", path=sample.path, body=edit)),
        reply(text(f"See ❬{sample.path}|shall pay each invoice❭.")),
    )
    browser(page)
    shown = browser("""
        const find = (selector) => document.querySelector(selector);
        await until(() => find("input") && find(".tiptap"));
        find("input").value = "Give us more time to pay.";
        find("form").requestSubmit();
        const edited = () => find(".tiptap").innerText.includes("ninety");
        await until(() => find("[role=alert]") || (find("q") && edited()));
        return [find("[role=alert]")?.innerText ?? "", find("q")?.innerText, find("q")?.dataset.verified];
    """)
    assert shown == ["", "shall pay each invoice", "true"]
    assert sample.path in str(api.requests[0].body)
