// Running recordings, in the page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import path from "node:path";
import { test } from "node:test";
import { BUILD, TUTTI } from "./launch.js";
import { query, scratch } from "./subjects.js";
import { eventually, Viewer } from "./viewer.js";

test("Collect and Stop give a report, which opens and outlasts its recording", async (t) => {
  const name = `test-${randomUUID()}`;
  const puppet = path.join(BUILD, "tests", "puppet");
  const words = ["launch", "-q", "--session", name, "-o", scratch("live"), puppet, "<b>"];
  const recorder = spawn(TUTTI, words, { stdio: ["pipe", "pipe", "inherit"] });
  t.after(() => recorder.kill());
  const tell = async (line) => {
    recorder.stdin.write(`${line}\n`);
    await once(recorder.stdout, "data");
  };
  await tell("push serving");

  const viewer = await Viewer.start(t, []);
  await viewer.page.goto(viewer.server.address);
  const session = viewer.page.getByRole("region", { name });
  await session.getByText("ready for tutti start").waitFor();
  assert.match(await session.locator("code").textContent(), /puppet '<b>'$/);
  await session.getByRole("button", { name: "Collect" }).click();
  await session.getByText("tracing").waitFor();
  await tell("ranges 3");
  await session.getByRole("button", { name: "Stop" }).click();
  await session.getByRole("button", { name: "live.tutti" }).click();
  await viewer.page.getByRole("tab", { name: "live.tutti" }).waitFor();
  await viewer.page.locator("#tracks").waitFor();
  const counts = query(scratch("live.tutti"), "SELECT count(*) n FROM spans WHERE kind = 'range'");
  assert.equal(counts[0].n, 4);

  recorder.stdin.end();
  await once(recorder, "exit");
  await viewer.page.getByTitle("Running recordings").click();
  await eventually(async () => assert.match(await session.textContent(), /ended.*live\.tutti/));
  assert.ok(await session.getByRole("button", { name: "Collect" }).isDisabled());
});
