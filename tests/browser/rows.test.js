import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { describe, test } from "node:test";
import {
  built,
  generated,
  query,
  recorded,
  span,
  SUBJECTS,
  trace,
  tutti,
  twoStreams,
} from "./subjects.js";
import { assertNear, EVENTS, Viewer } from "./viewer.js";

const deviceRows = async (viewer) =>
  (await viewer.rowNames()).filter((name) => /^<?[\d.]+% /.test(name));

for (const { title, file, skip } of SUBJECTS)
  describe(title, { skip }, () => {
    test("the first view has the device's rows open, with the shares that stats gives", async (t) => {
      const viewer = await Viewer.open(t, file());
      const tree = tutti("stats", "-r", "gpu_tree", file()).matchAll(
        /^ *([\d.]+%) .* {2}(\S.*)$/gm,
      );
      const expected = [...tree].map(([, share, name]) => `${share} ${name}`);
      const shown = await deviceRows(viewer);
      assert.ok(shown.length >= 3);
      assert.deepEqual(
        shown.filter((name) => !expected.includes(name)),
        [],
      );
      for (const kind of ["kernel", "api"]) assert.ok(await viewer.row(kind).isVisible());
    });

    test("rows close, open, pin and filter", async (t) => {
      const viewer = await Viewer.open(t, file());
      const first = await viewer.rowNames();
      await viewer.row("device").click();
      assert.deepEqual(await deviceRows(viewer), []);
      await viewer.press("Enter");
      assert.deepEqual(await viewer.rowNames(), first);

      const api = await viewer.row("api").locator(".name").innerText();
      await viewer.row("api").hover();
      await viewer.row("api").getByRole("button", { name: "Pin" }).click();
      await viewer.page.setViewportSize({ width: 1440, height: 520 });
      await viewer.settle();
      await viewer.press("End");
      const pinned = await viewer.rowNames();
      assert.equal(pinned[0], api);
      assert.notEqual(pinned[1], first[0]);
      await viewer.press("Home", "p");
      assert.equal((await viewer.rowNames())[0], first[0]);

      await viewer.press("r");
      await viewer.type(api.toLowerCase());
      const kinds = await viewer
        .find(".label")
        .evaluateAll((all) => all.map(({ dataset }) => dataset.kind));
      assert.deepEqual([...new Set(kinds)], ["process", "thread", "api"]);
      await viewer.type("zz");
      assert.match(await viewer.text(".timeline .empty"), /No row's name contains/);
    });

    test("filtering to a selection computes the shares anew", async (t) => {
      const work = "FROM spans WHERE kind IN ('kernel', 'memcpy', 'memset')";
      const [first, , , last] = query(
        file(),
        `SELECT ts, dur ${work} ORDER BY ts DESC LIMIT 4`,
      ).reverse();
      const [from, to] = [first.ts + 1, last.ts + last.dur];
      const within = `${work} AND ts + dur >= ${from} AND ts <= ${to}`;
      const [{ share }] = query(
        file(),
        `SELECT 100.0 * total(dur * (kind = 'kernel')) / sum(dur) AS share ${within}`,
      );
      const viewer = await Viewer.open(t, file(), { view: { selection: `${from}_${to}` } });
      const before = await deviceRows(viewer);
      await viewer.choose("button", "Filter to selection");
      const after = await deviceRows(viewer);
      assert.notDeepEqual(after, before);
      assertNear(parseFloat(after.find((name) => name.endsWith("% Kernels")) ?? "0"), share, 0.051);
      await viewer.choose("button", "Remove the filter");
      assert.deepEqual(await deviceRows(viewer), before);
    });
  });

test("filtering sorts the streams anew", async (t) => {
  const viewer = await Viewer.open(t, twoStreams());
  const streams = async () => (await viewer.rowNames()).filter((name) => /Stream \d/.test(name));
  assert.deepEqual(await streams(), ["66.7% Stream 7", "33.3% Stream 8"]);
  const x = await viewer.scale();
  await viewer.drag([x(600e3), 300], [x(950e3)]);
  await viewer.press("Shift+F");
  assert.deepEqual(await streams(), ["80.0% Stream 8", "20.0% Stream 7"]);

  const { rows } = await (await fetch(viewer.server.address.replace("?", "api/outline?"))).json();
  await viewer.go({ pinned: rows.find(({ name }) => name === "gemm").id });
  assert.equal((await viewer.rowNames())[0], "gemm");
});

test("the device's row has layers for graphs, kernels, copies and video", async (t) => {
  const viewer = await Viewer.open(t, generated("device_scene"));
  const names = await viewer.rowNames();
  assert.deepEqual(names.slice(3, 9), [
    "50.3% Stream 8",
    "60.2% Graphs",
    "100.0% Graph 3",
    "67.0% Graph exec 41",
    "33.0% Graph exec 42",
    "39.8% Video",
  ]);
  const x = await viewer.scale();
  const layers = await Promise.all(
    [0, 1, 2, 3].map((lane) => viewer.y(viewer.row("device"), lane)),
  );
  const [graphs, kernels, copies, video] = layers;
  assert.deepEqual(await viewer.canvasText(EVENTS, graphs), ["Graph 3", "Graph 3"]);
  assert.deepEqual(await viewer.canvasText(EVENTS, kernels), ["blur", "blur"]);
  assert.deepEqual(await viewer.canvasText(EVENTS, video), ["decode"]);
  const colors = await Promise.all(
    [125, 175, 225, 275, 325].map((us) => viewer.color(x(us * 1e3), copies - 8)),
  );
  assert.equal(new Set([...colors, await viewer.ink("surface")]).size, 6);

  await viewer.hover(x(700e3), graphs);
  const { graph_id, graph_exec_id } = await viewer.facts(".tooltip");
  assert.deepEqual([graph_id, graph_exec_id], ["3", "42"]);
  await viewer.go({ selection: "500000_900000" });
  await viewer.hover(x(850e3), video);
  assert.match(await viewer.text(".tooltip"), /Video: 25\.0% of the selection/);
});

test("recorded copies and command buffers have their rows", async (t) => {
  const viewer = await Viewer.open(t, [
    recorded("tests/opencl", "memory"),
    recorded("tests/opencl", "command_buffer"),
  ]);
  await viewer.press("+");
  const swatches = [];
  for (const direction of ["Host-to-Device", "Device-to-Host"])
    for (const memory of ["pinned", "pageable"])
      swatches.push(
        await viewer
          .row("memcpy", `${direction} (${memory})`)
          .locator(".swatch")
          .getAttribute("style"),
      );
  assert.equal(new Set(swatches).size, 4);
  await viewer.press(">", "+");
  assert.match(
    (await viewer.rowNames()).join("|"),
    /% Graphs\|100.0% Graph \d+\|100.0% Graph exec \d+/,
  );
});

test("a range is projected onto the stream of its work", async (t) => {
  const viewer = await Viewer.open(t, twoStreams());
  const [x, y] = [await viewer.scale(), await viewer.y(viewer.row("projection"))];
  await viewer.click(x(600e3), y);
  const facts = await viewer.facts();
  assert.deepEqual([facts.Duration, facts["On the host"]], ["820.0 µs", "step"]);
  assert.ok(await viewer.isOutlined(x(50e3), await viewer.y(viewer.row("ranges")), "accent"));
});

const needsNvtx = {
  skip: !existsSync(built("tests/nvtx")) && !process.env.CI && "needs NVTX's headers",
};

test("a range has the colour that its program gave it", needsNvtx, async (t) => {
  const file = recorded("tests/nvtx", "attributes");
  const [range] = query(
    file,
    "SELECT ts, dur FROM spans JOIN args ON event_id = id WHERE key = 'color' ORDER BY ts",
  );
  const viewer = await Viewer.open(t, file, { colorScheme: "dark" });
  await viewer.show(range.ts - range.dur, range.ts + 2 * range.dur);
  const { y, height } = await viewer.find("#tracks").boundingBox();
  const column = await viewer.pixels(EVENTS, {
    x: (await viewer.scale())(range.ts + range.dur / 2),
    y,
    width: 1,
    height,
  });
  assert.ok(column.some(({ color }) => color === "#12ab34"));
});

test("of ten thousand rows only those on the screen are made and fetched", async (t) => {
  const threads = Array.from({ length: 10000 }, (_, tid) =>
    span(`work ${tid}.`, 0, 1000, { tid: tid + 1 }),
  );
  const viewer = await Viewer.start(t, trace("threads.json", threads));
  const strips = new Set();
  viewer.page.on("request", (request) =>
    new URL(request.url()).searchParams
      .get("strips")
      ?.split(",")
      .forEach((id) => strips.add(id)),
  );
  await viewer.page.goto(viewer.server.address);
  await viewer.settle();
  await viewer.press("+", "End");
  assert.equal((await viewer.canvasText()).at(-1), "work 9999.");
  await viewer.hover(800, 300);
  await viewer.page.mouse.wheel(0, -220000);
  await viewer.page.waitForSelector('.label:has-text("Thread 4995")');
  await viewer.settle();
  assert.ok((await viewer.canvasText()).includes("work 4994."));
  assert.ok((await viewer.find(".label").count()) < 30);
  assert.ok(strips.size < 200);
});

test("a deep row starts folded, and long lists of kernels start short", async (t) => {
  const nested = Array.from({ length: 12 }, (_, depth) =>
    span(`level ${depth}`, depth, 100 - 2 * depth),
  );
  const kernel = (at) =>
    span(`k${at}`, 10 * at, at + 1, { cat: "kernel", pid: 0, args: { stream: 1, device: 0 } });
  const viewer = await Viewer.open(
    t,
    trace("deep.json", [...nested, ...Array.from({ length: 9 }, (_, at) => kernel(at))]),
  );
  const levels = async () =>
    (await viewer.canvasText()).filter((text) => text.startsWith("level")).length;
  assert.equal(await levels(), 3);
  await viewer.row("ranges").click();
  await viewer.press("End");
  assert.equal(await levels(), 12);
  await viewer.press("Home");
  assert.equal(await viewer.row("more").innerText(), "4 more…");
  await viewer.row("more").click();
  assert.equal(await viewer.find('.label[data-kind="kernel"]').count(), 9);
});

function counters() {
  const point = (ts, read, write) => ({ ph: "C", name: "disk", pid: 1, ts, args: { read, write } });
  return trace("counters.json", [
    point(0, 10, 30),
    point(400, 40, 20),
    point(800, 20, 40),
    span("run", 0, 1000),
  ]);
}

test("counters are overlaid or stacked, and summed up over a selection", async (t) => {
  const viewer = await Viewer.open(t, counters());
  const [x, group] = [await viewer.scale(), await viewer.row("counters").boundingBox()];
  const surface = await viewer.ink("surface");
  const painted = async () => {
    const column = await viewer.pixels(EVENTS, {
      x: x(650e3),
      y: group.y + 17,
      width: 1,
      height: 49,
    });
    return column.filter(({ color }) => color !== surface);
  };
  const [upper, lower, ...others] = await painted();
  assert.deepEqual([lower.y - upper.y, others], [24, []]);
  await viewer.choose("button", "Overlaid");
  assert.equal((await painted()).length, (48 * (40 + 20)) / 80);
  assert.equal(new Set((await painted()).map(({ color }) => color)).size, 2);

  await viewer.go({ selection: "300000_700000", panel: "Counters" });
  assert.match(await viewer.row("counter", "read").innerText(), /min 10 · mean 32.5 · max 40/);
  assert.deepEqual(
    (await viewer.table()).map(({ Min, Mean, Max }) => [Min, Mean, Max]),
    [
      ["10", "32.5", "40"],
      ["20", "22.5", "30"],
    ],
  );
  await viewer.hover(x(200e3), group.y + 40);
  assert.match(
    await viewer.text(".tooltip"),
    /read 10 \(min 10 .* 30 \(min 20 · mean 22.5 · max 30\)/,
  );
});
