"""The viewer, in Chromium."""

import asyncio
import csv
import io
import shutil

import pytest
from playwright.async_api import async_playwright, expect
from sample_episodes import browsing
from scripted_endpoint import ScriptedEndpoint
from serving import running
from small_sites import ORCHARD, crawled

import footwork
from footwork.pipeline.data import current_tasks, demonstrated
from footwork.pipeline.state import read_state
from footwork.store.workspace import open_workspace
from footwork.viewer.app import run_viewer
from footwork.web.browser.chromium import on_path

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    site = shutil.copytree(ORCHARD / "site", tmp_path_factory.mktemp("site") / "site")
    escaped = MARKUP.replace("<", "&lt;")
    (site / "odd.html").write_text(f"<title>{escaped}</title><pre>{escaped}</pre>")
    folder = crawled(site.with_name("workspace"), site, "[tasks]\ntrain = 8\ndev = 1\ntest = 2\n")
    footwork.tasks(folder)
    footwork.collect(folder)
    with ScriptedEndpoint([f"<think>So.</think><answer>{MARKUP}</answer>"]) as endpoint:
        for name in ("ash", "elm"):
            footwork.eval(None, folder, model=name, model_url=endpoint.url, controls=False)
    return folder


@pytest.fixture(scope="module")
async def chromium():
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=on_path())


@pytest.fixture
def folder(collected, tmp_path):
    return shutil.copytree(collected, tmp_path / "workspace")


@pytest.fixture
async def page(chromium, folder):
    """No page may fail, run a site's script or ask another host."""
    async with running(run_viewer, folder) as url, await chromium.new_page(base_url=url) as page:
        faults = []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent))
        page.on("response", lambda reply: reply.status < 400 or faults.append(reply))
        yield page
        assert not faults


def training_tasks(folder):
    with open_workspace(folder) as workspace:
        return list(current_tasks(workspace, "train"))


async def follow(page, key):
    async with page.expect_navigation():
        await page.keyboard.press(key)


async def test_every_page_fits_a_narrow_window(page):
    await page.set_viewport_size({"width": 390, "height": 800})
    for path in ("/", "/site", "/training", "/tasks", "/trajectories", "/evaluations"):
        await page.goto(path)
        if path in ("/tasks", "/trajectories", "/evaluations"):
            await page.keyboard.press("j")
            await follow(page, "Enter")
        assert await page.evaluate("document.documentElement.scrollWidth") == 390, page.url


async def test_only_the_agents_own_turns_are_marked_as_trained(page):
    await page.goto("/trajectories?result=kept")
    await page.locator("[data-row]").first.click()
    await page.get_by_text("Trained tokens").click()
    await expect(page.locator("mark").last).to_contain_text("<answer>", timeout=60_000)
    assert "tool_response" not in "".join(await page.locator("mark").all_inner_texts())


async def test_markup_from_a_page_or_a_model_is_text(page):
    await page.goto("/site?q=onerror")
    await page.locator("[data-row]").click()
    await expect(page.locator("main pre")).to_contain_text(MARKUP)
    await page.goto("/evaluations/ash@held-out?beside=elm@held-out")
    await page.locator("[data-row]").first.click()
    await expect(page.locator(".action b")).to_have_text([MARKUP, MARKUP])


async def test_later_stages_obey_the_keyboard(page, folder):
    first, second, third, *_ = training_tasks(folder)
    await page.goto(f"/tasks/{first.id}?split=train")
    for key in "ar":
        await follow(page, key)
    await page.keyboard.press("c")
    corrected = f"={third.instruction}"
    await page.get_by_label("Task").fill(corrected)
    await follow(page, "Enter")

    await asyncio.to_thread(footwork.collect, folder)
    with open_workspace(folder) as workspace:
        lessons = [result.trajectory.instruction for result in demonstrated(workspace, "train")]
    assert lessons[:2] == [first.instruction, corrected] and second.instruction not in lessons
    sheet = await (await page.request.get("/tasks.csv?review=corrected")).text()
    assert [*csv.reader(io.StringIO(sheet))][1][0] == f"'{corrected}"


async def test_a_page_follows_a_run(page, folder):
    await page.goto("/tasks?split=train")
    await expect(page.locator("[data-row]")).to_have_count(8)
    await asyncio.to_thread(footwork.tasks, folder, count=12)
    await expect(page.locator("[data-row]")).to_have_count(12, timeout=30_000)


async def test_a_refined_trajectory_stands_beside_its_raw_one(page, folder):
    await page.goto("/trajectories")
    with open_workspace(folder, "write") as workspace:
        run, task = read_state(workspace).demonstrations, training_tasks(folder)[0]
        shot = workspace.blobs.put(await page.screenshot(), ".png")
        raw = browsing(1, clicks=3, images=[shot]).model_copy(update={"task_id": task.id})
        refined = raw.model_copy(update={"id": "short", "parent": raw.id, "steps": raw.steps[::3]})
        workspace.trajectories.add(f"{run} raw", raw, None)
        workspace.trajectories.add(run, refined, None)
    await page.goto("/trajectories/short?view=raw")
    await expect(page.locator("h2")).to_have_text(["Raw, 4 steps", "Refined and replayed, 2 steps"])
    await expect(page.locator("main img").first).to_have_js_property("naturalWidth", 1280)
