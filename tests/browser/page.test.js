import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { open } from "node:fs/promises";
import http from "node:http";
import { test } from "node:test";
import { query, recorded, scratch, span, trace, twoStreams } from "./subjects.js";
import { eventually, Viewer } from "./viewer.js";

test("each report has a tab that keeps its view", async (t) => {
  const viewer = await Viewer.open(t, [twoStreams(), recorded("examples/pipeline", "--batched")]);
  await viewer.press("w");
  const first = [await viewer.range(), await viewer.rowNames()];
  await viewer.choose("tab", "pipeline---batched.tutti");
  assert.ok((await viewer.rowNames()).includes("100.0% sharpen"));
  assert.equal(await viewer.page.title(), "pipeline---batched.tutti – Tutti");
  await viewer.press("<");
  assert.deepEqual([await viewer.range(), await viewer.rowNames()], first);
  await viewer.press(">");
  assert.equal((await viewer.address()).report, "1");
  await viewer.page.reload();
  await viewer.settle();
  assert.ok((await viewer.rowNames()).includes("100.0% sharpen"));
});

async function startImport(t, name) {
  execFileSync("mkfifo", [scratch(name)]);
  const viewer = await Viewer.start(t, scratch(name));
  await viewer.page.goto(viewer.server.address);
  return [viewer, await open(scratch(name), "w")];
}

test("an import shows its progress, and then its timeline", async (t) => {
  const [viewer, pipe] = await startImport(t, "slow.json");
  const megabytes = async () =>
    Number(/([\d.]+) MB/.exec(await viewer.text("main [role=status]"))[1]);
  const part = `${JSON.stringify(span("piece", 0, 1))},`.repeat(20000);
  await pipe.writeFile("[");
  const early = await eventually(() => pipe.writeFile(part).then(megabytes));
  assert.equal(await viewer.text("main h2"), "Importing slow.json");
  await eventually(async () => assert.ok((await pipe.writeFile(part).then(megabytes)) > early));
  await pipe.writeFile(`${JSON.stringify(span("last", 5, 10))}]`);
  await pipe.close();
  await viewer.settle();
  assert.ok((await viewer.canvasText()).includes("last"));
});

test("an import that fails says why", async (t) => {
  const [viewer, pipe] = await startImport(t, "diary.txt");
  await pipe.writeFile("Dear diary\n");
  await pipe.close();
  assert.match(await viewer.text("main [role=alert]"), /diary\.txt/i);
  assert.equal(await viewer.text("main h2"), "Cannot show diary.txt");
});

test("an empty report and a stopped server each say so", async (t) => {
  const viewer = await Viewer.open(t, [trace("empty.json", []), twoStreams()], {
    expectedErrors: /net::ERR_/,
  });
  assert.match(await viewer.text(".no-timeline"), /holds no events/);
  await viewer.press("1", "h", "j", "2", "3", "4", "5", "6", "8", "9", "w", "v", "f", ">");
  await viewer.server.stop();
  await viewer.page.keyboard.press("w");
  assert.match(await viewer.text(".banner"), /^The server has stopped/);
  assert.ok((await viewer.canvasText()).includes("step"));
});

test("names from a trace stay text everywhere", async (t) => {
  const name = '<img src=x onerror="document.title=1"></script><b>&amp;';
  const file = trace("<i>markup.json", [
    { ph: "M", name: "thread_name", pid: 1, tid: 1, args: { name } },
    span(name, 0, 100, { args: { [name]: name } }),
    { ph: "C", name, pid: 1, ts: 0, args: { value: 1 } },
  ]);
  const viewer = await Viewer.open(t, file, {
    view: { search: name, sql: "SELECT name FROM spans", functions: "Flat" },
  });
  await viewer.click(800, await viewer.y(viewer.row("ranges")));
  assert.equal((await viewer.facts())[name], name);
  assert.equal(await viewer.text(".tooltip h3"), name);
  assert.ok((await viewer.rowNames()).includes(name));
  for (const key of "123456") {
    await viewer.press(key);
    if (key === "6") await viewer.choose("button", "Run");
    assert.ok((await viewer.text("#panel")).includes(name), key);
    assert.equal(await viewer.find("#app :is(img, b, i, script)").count(), 0);
  }
});

test("the keyboard alone reaches rows, events, menus and panels", async (t) => {
  const viewer = await Viewer.open(t, twoStreams());
  const kernels = query(
    twoStreams(),
    "SELECT id, ts, dur FROM spans WHERE kind = 'kernel' ORDER BY ts",
  );
  await viewer.press("?");
  const help = await viewer.text("dialog");
  for (const entry of ["Zoom in W", "Undo zoom U", "Go to host API G", "Search /"])
    assert.ok(help.includes(entry), entry);
  await viewer.press(
    "Escape",
    "ArrowDown",
    "ArrowDown",
    "ArrowRight",
    "ArrowRight",
    "Shift+ArrowRight",
  );
  assert.deepEqual(await viewer.selectedIds(), [kernels[1].id, kernels[2].id]);
  await viewer.press("m");
  assert.equal((await viewer.address()).selection, "420000_540000");

  await viewer.press("ArrowLeft", "Shift+F10", "ArrowDown", "Enter");
  assert.equal(await viewer.text(".properties h3"), "cudaLaunchKernel");
  await viewer.press("ArrowUp", "ArrowRight", "Shift+ArrowDown");
  assert.match(await viewer.text(".properties h3"), /^op_/);

  await viewer.press("3");
  while (!(await viewer.find("[role=grid]:focus").count())) await viewer.press("Tab");
  await viewer.press("ArrowDown", "Enter");
  assert.equal(await viewer.text(".properties h3"), "step");
  await viewer.press("Escape", "b");
  assert.equal(await viewer.find("#panel").count(), 0);
  assert.equal(await viewer.find("#timeline:focus").count(), 1);
});

test("the theme follows the system, and can be switched", async (t) => {
  const viewer = await Viewer.open(t, twoStreams(), { colorScheme: "dark" });
  const ground = async () => viewer.color(305, await viewer.y(viewer.row("device")));
  assert.equal(await ground(), "#14171c");
  await viewer.choose("button", "Light or dark");
  assert.equal(await ground(), "#ffffff");
  await viewer.page.reload();
  await viewer.settle();
  assert.equal(await ground(), "#ffffff");
});

test("it works in a frame, under a prefix and on another port, and fetches nothing else", async (t) => {
  const viewer = await Viewer.start(t, ["--allow-host", "hub.example", twoStreams()]);
  const target = new URL(viewer.server.address);
  const prefix = "/user/ada/proxy/7700";
  const proxy = http.createServer((request, reply) => {
    if (request.url.startsWith(prefix)) {
      const headers = { ...request.headers, host: "hub.example:8000" };
      http
        .get(new URL(request.url.slice(prefix.length), target), { headers }, (answer) =>
          answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
        )
        .on("error", () => reply.writeHead(502).end());
    } else {
      reply.setHeader("Content-Type", "text/html");
      reply.end(
        `<link rel=icon href=data:,><iframe width=1000 height=700 src="${origin}${prefix}/${target.search}"></iframe>`,
      );
    }
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${proxy.address().port}`;
  const addresses = [];
  viewer.page.on("request", (request) => addresses.push(request.url()));
  await viewer.page.goto(origin.replace("127.0.0.1", "localhost"));
  viewer.frame = await eventually(() => viewer.page.frames()[1] ?? assert.fail());
  await viewer.settle();

  await viewer.click((await viewer.scale())(200e3), await viewer.y(viewer.row("device")));
  await viewer.press("f", "k");
  assert.equal((await viewer.address()).view, "88000_412000");
  assert.match(await viewer.text(".notice"), /^Copied.*--kernel-name gemm /);
  assert.deepEqual(
    addresses.slice(1).filter((url) => !url.startsWith(`${origin}${prefix}/`)),
    [],
  );
});
