import assert from "node:assert/strict";
import { hostname } from "node:os";
import { describe, test } from "node:test";
import {
  longestLaunch,
  query,
  recorded,
  span,
  SUBJECTS,
  trace,
  tutti,
  twoStreams,
  written,
} from "./subjects.js";
import { assertDuration, assertNear, nanoseconds, Viewer } from "./viewer.js";

const count = (text) => Number(text.replaceAll(",", ""));

for (const { title, file, skip } of SUBJECTS)
  describe(title, { skip }, () => {
    const selectionOf = ({ kernel, call }) => ({ from: call.ts, to: kernel.ts + kernel.dur });

    test("the events table sorts, follows the selection and leads to its events", async (t) => {
      const { from, to } = selectionOf(longestLaunch(file()));
      const viewer = await Viewer.open(t, file());
      await viewer.choose("tab", "Events");
      const all = "(SELECT id, ts, dur FROM spans UNION ALL SELECT id, ts, 0 FROM instants)";
      const total = async () => count((await viewer.text("#event-count")).split(" of ")[1]);
      assert.equal(await total(), query(file(), `SELECT count(*) AS n FROM ${all}`)[0].n);

      await viewer.go({ selection: `${from}_${to}` });
      await viewer.choose("button", "Duration");
      const within = `ts + dur >= ${from} AND ts <= ${to}`;
      const expected = query(
        file(),
        `SELECT * FROM ${all} WHERE ${within} ORDER BY dur DESC, ts, id`,
      );
      const starts = async () =>
        (await viewer.table()).map(({ Start }) => Math.round(nanoseconds(Start)));
      assert.equal(await total(), expected.length);
      assert.deepEqual(
        (await starts()).slice(0, 4),
        expected.slice(0, 4).map(({ ts }) => ts),
      );
      await viewer.find("#panel [role=row]").nth(2).click();
      await viewer.settle();
      assert.deepEqual(await viewer.selectedIds(), [expected[1].id]);
      await viewer.choose("button", "Start");
      assert.equal((await starts())[0], Math.min(...expected.map(({ ts }) => ts)));
    });

    test("every table of stats is there, sorts and follows the selection", async (t) => {
      const viewer = await Viewer.open(t, file(), { view: { panel: "Statistics" } });
      const picker = viewer.page.getByRole("combobox", { name: "Table" });
      const names = await picker
        .locator("option")
        .evaluateAll((all) => all.map(({ value }) => value));
      assert.ok(names.length >= 15);
      const report = written(`${title}.tutti`, "");
      tutti("import", "--force-overwrite", "-o", report, file());
      for (const name of names) {
        const { length } = JSON.parse(tutti("stats", "-r", name, "-f", "json", report));
        await picker.selectOption(name);
        await viewer.settle();
        const shown = length
          ? new RegExp(` ${length.toLocaleString("en")} rows? `)
          : /Nothing of this kind/;
        assert.match(await viewer.text("#panel"), shown, name);
      }

      const { from, to } = selectionOf(longestLaunch(file()));
      await picker.selectOption("api_sum");
      await viewer.go({ selection: `${from}_${to}` });
      await viewer.choose("button", "Num Calls");
      const calls = `FROM spans WHERE kind = 'api' AND ts + dur >= ${from} AND ts <= ${to}`;
      const expected = query(report, `SELECT count(*) AS n ${calls} GROUP BY name ORDER BY n DESC`);
      assert.deepEqual(
        (await viewer.table()).map((row) => count(row["Num Calls"])),
        expected.map(({ n }) => n),
      );
    });

    test("a row of statistics leads to its longest event", async (t) => {
      const viewer = await Viewer.open(t, file(), { view: { panel: "Statistics" } });
      for (const [index, row] of (await viewer.table()).slice(0, 3).entries()) {
        await viewer
          .find("#panel [role=row]")
          .nth(index + 1)
          .click();
        await viewer.settle();
        assert.equal((await viewer.facts()).Duration, row.Max, row.Operation);
      }
    });

    test("SQL answers, and follows the selection through :from and :to", async (t) => {
      const { from, to } = selectionOf(longestLaunch(file()));
      const viewer = await Viewer.open(t, file());
      const sql = "SELECT count(*) AS n FROM spans WHERE ts BETWEEN :from AND :to";
      await viewer.choose("tab", "SQL");
      await viewer.find("textarea").fill(sql);
      await viewer.press("Control+Enter");
      const expect = async (text) =>
        assert.deepEqual(await viewer.table(), [{ n: String(query(file(), text)[0].n) }]);
      await expect(sql.replace(/ WHERE.*/, ""));
      await viewer.go({ selection: `${from}_${to}` });
      await expect(sql.replace(":from", from).replace(":to", to));
    });
  });

test("SQL names its errors and can be cancelled", async (t) => {
  const viewer = await Viewer.open(t, twoStreams(), {
    view: { panel: "SQL" },
    expectedErrors: /status of 400/,
  });
  await viewer.choose("button", "Run");
  await viewer.choose("tab", "Events");
  await viewer.choose("tab", "SQL");
  assert.equal((await viewer.table())[0].name, "step");
  await viewer.find("textarea").fill("ATTACH 'other.db' AS other");
  await viewer.choose("button", "Run");
  assert.match(await viewer.text("#panel [role=alert]"), /read/i);
  await viewer
    .find("textarea")
    .fill("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n");
  await viewer.page.keyboard.press("Control+Enter");
  await viewer.choose("button", "Cancel");
  assert.equal(await viewer.text("#panel [role=alert]"), "It was cancelled.");
});

test("the run's command and machine are shown", async (t) => {
  const viewer = await Viewer.open(t, recorded("examples/pipeline", "--batched"));
  await viewer.choose("tab", "Run");
  const facts = await viewer.facts(".run");
  assert.match(facts.Command, /examples\/pipeline'? --batched$/);
  assert.deepEqual([facts.Host, facts["Exit status"]], [hostname(), "0"]);
});

test("diagnostics say what an import could not use", async (t) => {
  const file = trace("stray.json", [span("whole", 0, 10), { ph: "E", ts: 20, pid: 1, tid: 1 }]);
  const messages = query(file, "SELECT message FROM diagnostics").map(({ message }) => message);
  const viewer = await Viewer.open(t, file);
  await viewer.press("7");
  assert.ok(messages.length > 0);
  assert.deepEqual(await viewer.find(".diagnostics .grow").allInnerTexts(), messages);
});

test("folded stacks open as a flame graph, an icicle and three tables", async (t) => {
  const viewer = await Viewer.open(
    t,
    written("stacks.txt", "main;parse;read 20\nmain;solve 50\nmain;solve;read 30\n"),
  );
  assert.match(await viewer.text(".no-timeline"), /no times/);
  const blocks = () => viewer.find(".flame canvas").evaluate((canvas) => canvas.texts);
  const block = async (name) => (await blocks()).find(({ text }) => text === name);
  const box = await viewer.find(".flame canvas").boundingBox();
  assertNear((await block("parse")).x, 0.8 * box.width + 4, 1);
  assert.ok((await block("main")).y > (await block("solve")).y);
  await viewer.choose("tab", "Icicle");
  assert.ok((await block("main")).y < (await block("solve")).y);

  const { x, y } = await block("solve");
  await viewer.hover(box.x + x, box.y + y);
  assert.match(await viewer.text(".tooltip"), /^solve Total 80 \w+, 80.0% Self 50 \w+, 50.0%$/);
  await viewer.click(box.x + x, box.y + y);
  assert.deepEqual((await blocks()).map(({ text }) => text).sort(), [
    "All",
    "main",
    "read",
    "solve",
  ]);
  await viewer.press("ArrowUp", "Enter");
  assert.ok(await block("parse"));

  const listed = async (view) => {
    if (view) await viewer.choose("tab", view);
    return (await viewer.table()).map(
      (row) => `${row.Function} ${parseInt(row.Total)} ${parseInt(row.Self)}`,
    );
  };
  assert.deepEqual(await listed("Top-down"), [
    "main 100 0",
    "solve 80 50",
    "read 30 30",
    "parse 20 0",
  ]);
  assert.deepEqual((await listed("Bottom-up")).sort(), ["read 50 50", "solve 50 50"]);
  await viewer.find("#panel [role=row]").filter({ hasText: "read" }).click();
  assert.ok((await listed()).join().includes("read 50 50,solve 30 0,parse 20 0"));
  await viewer.choose("tab", "Flat");
  await viewer.choose("button", "Total");
  assert.deepEqual(await listed(), ["main 100 0", "solve 80 50", "read 50 50", "parse 20 0"]);
});

test("the functions of a recorded run follow the selection and a chosen row", async (t) => {
  const file = recorded("examples/pipeline", "--batched");
  const [frame] = query(
    file,
    "SELECT ts, dur FROM spans WHERE name = 'frame' ORDER BY ts LIMIT 1 OFFSET 3",
  );
  const [decode] = query(
    file,
    `SELECT dur FROM spans WHERE name = 'decode' AND ts >= ${frame.ts} ORDER BY ts`,
  );
  const view = {
    selection: `${frame.ts}_${frame.ts + frame.dur}`,
    panel: "Functions",
    functions: "Top-down",
  };
  const viewer = await Viewer.open(t, file, { view });
  const total = async (name) => (await viewer.table()).find((row) => row.Function === name)?.Total;
  assertDuration(await total("frame"), frame.dur);
  assertDuration(await total("decode"), decode.dur);
  await viewer.row("api").click({ button: "right" });
  await viewer.choose("menuitem", "Show the row's functions");
  assert.deepEqual(
    [await total("frame"), typeof (await total("clEnqueueReadBuffer"))],
    [undefined, "string"],
  );
});
