// Times the viewer in Chromium. Prints name=value, in milliseconds.
//   node page_timing.js first-frame REPORT
//   node page_timing.js scrolling|zooming REPORT
import { launchBrowser, SCREEN, serve } from "../tests/browser/launch.js";

const FRAMES = 240;

/** In the page: when every canvas has all its own tiles, and the frame has been presented. */
async function fullFrame() {
  const isFull = () =>
    document.querySelector("#tracks") && !document.querySelector(".timeline [aria-busy=true]");
  while (!isFull()) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.timeOrigin + performance.now();
}

/** In the page: the time between frames while the wheel turns without a pause. */
async function frameTimes([motion, frames]) {
  const [timeline, tracks] = ["timeline", "tracks"].map((id) => document.getElementById(id));
  const times = [];
  let last = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < frames; frame++) {
    const deltaY = frame < frames / 2 ? -12 : 12;
    if (motion === "scrolling") timeline.scrollTop += 60;
    else tracks.dispatchEvent(new WheelEvent("wheel", { deltaY, ctrlKey: true, clientX: 800 }));
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times.sort((a, b) => a - b);
}

const [what, report] = process.argv.slice(2);
const browser = await launchBrowser();
const page = await browser.newPage({ viewport: SCREEN });
await page.waitForTimeout(1000); // for the browser's own start to end
const started = Date.now();
const server = await serve(report);
try {
  await page.goto(server.address, { waitUntil: "commit" });
  console.log(`first_frame=${(await page.evaluate(fullFrame)) - started}`);
  if (what !== "first-frame") {
    await page.keyboard.press(what === "scrolling" ? "+" : "0");
    await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
    const times = await page.evaluate(frameTimes, [what, FRAMES]);
    console.log(`mean=${times.reduce((sum, time) => sum + time) / FRAMES}`);
    console.log(`p95=${times[Math.floor(0.95 * FRAMES)]}`);
  }
} finally {
  await browser.close();
  await server.stop();
}
