// Drives the page as a user does, and reads back what it shows: text, pixels and the address.
import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, SCREEN, serve } from "./launch.js";

const PATIENCE_MS = 30000;

let browser;
after(async () => (await browser)?.close());

/** Repeats a check until it passes. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export function assertNear(value, expected, tolerance) {
  assert.ok(Math.abs(value - expected) <= tolerance, `${value} is not ${expected} ± ${tolerance}`);
}

/** Reads the likes of "1.23 ms" and "42.979 000 ms". */
export function nanoseconds(text) {
  const [, number, unit] = /(-?[\d.\u202f]+) (ns|µs|ms|s)\b/.exec(text);
  return Number(number.replaceAll("\u202f", "")) * { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[unit];
}

export const assertDuration = (text, ns) => assertNear(nanoseconds(text), ns, ns / 190);

/** Keeps the text that each canvas shows, which the DOM cannot tell. */
function recordCanvasText() {
  const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
    this.canvas.texts.push({ text, x, y });
    fillText.call(this, text, x, y, ...rest);
  };
  CanvasRenderingContext2D.prototype.clearRect = function (...box) {
    this.canvas.texts = [];
    clearRect.apply(this, box);
  };
}

export const EVENTS = "#tracks canvas:first-child";
export const HIGHLIGHTS = "#tracks canvas:last-child";

export class Viewer {
  /** Any error on the console fails the test, unless it matches `expectedErrors`. */
  static async start(t, files, { colorScheme, expectedErrors } = {}) {
    const server = await serve(...[files].flat());
    const context = await (
      await (browser ??= launchBrowser())
    ).newContext({
      viewport: SCREEN,
      colorScheme,
      permissions: ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(PATIENCE_MS);
    await context.addInitScript(recordCanvasText);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    t.after(async () => {
      await context.close();
      await server.stop();
      assert.deepEqual(
        errors.filter((text) => !expectedErrors?.test(text)),
        [],
      );
    });
    return new Viewer(page, server);
  }

  static async open(t, files, { view, ...options } = {}) {
    const viewer = await Viewer.start(t, files, options);
    await viewer.page.goto(`${viewer.server.address}#${new URLSearchParams(view)}`);
    await viewer.settle();
    return viewer;
  }

  constructor(page, server) {
    this.page = this.frame = page;
    this.server = server;
    this.requests = new Set();
    page.on(
      "request",
      (request) => request.url().includes("/api/reports") || this.requests.add(request),
    );
    for (const end of ["requestfinished", "requestfailed"])
      page.on(end, (request) => this.requests.delete(request));
    page.on("domcontentloaded", () => this.requests.clear());
  }

  /** Waits until nothing more is asked for or painted. */
  async settle() {
    await this.frame.waitForSelector(".panels");
    await eventually(async () => {
      const isBusy = await this.frame.evaluate(async () => {
        for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
        return document.querySelector("[aria-busy=true]") !== null;
      });
      assert.ok(!isBusy && !this.requests.size, "the page is still busy");
    });
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settle();
    }
  }

  async type(text) {
    await this.page.keyboard.type(text);
    await this.settle();
  }

  find(selector) {
    return this.frame.locator(selector);
  }

  async text(selector) {
    return (await this.find(selector).innerText()).replace(/[ \t\n]+/g, " ").trim();
  }

  async choose(role, name) {
    await this.frame.getByRole(role, { name, exact: true }).click();
    await this.settle();
  }

  /** The address follows the view after a pause, which the page's own timers measure. */
  async address() {
    const hash = await this.frame.evaluate(async () => {
      await new Promise((resolve) => setTimeout(resolve, 130));
      return location.hash;
    });
    return Object.fromEntries(new URLSearchParams(hash.slice(1)));
  }

  async range(name = "view") {
    const [from, to] = (await this.address())[name].split("_").map(Number);
    return { from, to, length: to - from };
  }

  async selectedIds() {
    const numbers = (await this.address()).events?.split("_").map(Number) ?? [];
    return numbers.filter((_, index) => index % 2 === 0);
  }

  /** Changes the address, as a link does. */
  async go(fields) {
    const hash = new URLSearchParams({ ...(await this.address()), ...fields }).toString();
    await this.frame.evaluate((text) => (location.hash = text), hash);
    await this.settle();
  }

  /** Puts that time on the screen, and returns the function that gives the x of a time. */
  async show(from, to) {
    await this.go({ view: `${Math.round(from)}_${Math.round(to)}` });
    return this.scale();
  }

  async scale() {
    const { x, width } = await this.find("#tracks").boundingBox();
    const { from, length } = (await this.address()).view ? await this.range() : await this.whole();
    return (ts) => x + ((ts - from) / length) * width;
  }

  async whole() {
    const report = (await this.address()).report ?? 0;
    const reply = await fetch(
      `${this.server.address.replace("?", "api/outline?")}&report=${report}`,
    );
    const { start, end } = await reply.json();
    return { from: start - 0.005 * (end - start), length: 1.01 * (end - start) };
  }

  /** The rows' names from the top, without their details. */
  rowNames() {
    return this.find(".label").evaluateAll((labels) =>
      labels
        .sort((a, b) => b.matches(".sticks") - a.matches(".sticks") || a.offsetTop - b.offsetTop)
        .map((label) =>
          [...label.querySelectorAll(".share, .name")].map((part) => part.textContent).join(""),
        ),
    );
  }

  /** By its kind, or by its kind and part of its name. */
  row(kind, name = "") {
    return this.find(`.label[data-kind="${kind}"]`).filter({ hasText: name }).first();
  }

  /** The middle of one of the row's lanes. */
  async y(row, lane = 0) {
    return (await row.boundingBox()).y + 11 + 18 * lane;
  }

  async hover(x, y) {
    await this.page.mouse.move(x, y);
    await this.settle();
  }

  async click(x, y, { modifier, ...options } = {}) {
    if (modifier) await this.page.keyboard.down(modifier);
    await this.page.mouse.click(x, y, options);
    if (modifier) await this.page.keyboard.up(modifier);
    await this.settle();
  }

  async drag([x, y], [toX, toY = y], options) {
    await this.page.mouse.move(x, y);
    await this.page.mouse.down(options);
    await this.page.mouse.move(toX, toY, { steps: 3 });
    await this.page.mouse.up(options);
    await this.settle();
  }

  /** The opaque pixels in a box of the page, each as its place and "#rrggbb". */
  pixels(selector, box) {
    return this.find(selector).evaluate((canvas, wanted) => {
      const origin = canvas.getBoundingClientRect();
      const { x, y, width, height } = wanted ?? origin;
      const [left, top] = [Math.floor(x - origin.x), Math.floor(y - origin.y)];
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy.drawImage(canvas, -left, -top);
      const { data } = copy.getImageData(0, 0, width, height);
      const found = [];
      for (let at = 0; at < data.length / 4; at++) {
        const rgb = (data[4 * at] << 16) | (data[4 * at + 1] << 8) | data[4 * at + 2];
        if (data[4 * at + 3] === 255)
          found.push({
            x: x + (at % width),
            y: y + Math.floor(at / width),
            color: `#${rgb.toString(16).padStart(6, "0")}`,
          });
      }
      return found;
    }, box);
  }

  async color(x, y, selector = EVENTS) {
    return (await this.pixels(selector, { x, y, width: 1, height: 1 }))[0]?.color;
  }

  /** One of the theme's colours. */
  ink(name) {
    return this.frame.evaluate(
      (property) => getComputedStyle(document.documentElement).getPropertyValue(property).trim(),
      `--${name}`,
    );
  }

  /** Whether an outline of that colour runs over the lane's top edge at that x. */
  async isOutlined(x, y, ink) {
    const edge = await this.pixels(HIGHLIGHTS, { x: x - 2, y: y - 10, width: 5, height: 3 });
    const wanted = await this.ink(ink);
    return edge.some(({ color }) => color === wanted);
  }

  /** What is written on a canvas, or on one lane of it. */
  canvasText(selector = EVENTS, y = undefined) {
    return this.find(selector).evaluate((canvas, middle) => {
      const { top } = canvas.getBoundingClientRect();
      const isNear = (entry) => middle === undefined || Math.abs(top + entry.y - middle) < 6;
      return canvas.texts.filter(isNear).map(({ text }) => text);
    }, y);
  }

  /** The rows of the panel's table that are on the screen, by column title. */
  table() {
    return this.find("#panel [role=grid]").evaluate((grid) => {
      const [titles, ...rows] = [...grid.querySelectorAll("[role=row]")].map((row) =>
        [...row.children].map((cell) => cell.textContent),
      );
      return rows.map((cells) => Object.fromEntries(cells.map((cell, at) => [titles[at], cell])));
    });
  }

  /** The names and values of a list of facts. */
  facts(selector = ".properties") {
    return this.find(selector).evaluate((element) =>
      Object.fromEntries(
        [...element.querySelectorAll("dt")].map((name) => [
          name.textContent,
          name.nextSibling.textContent,
        ]),
      ),
    );
  }
}
